// Builds the report's views from the runs in #data. Only the open view is in the document, and
// long lists grow on demand. Data enters the page through text nodes alone, never as markup.
"use strict";

const runs = JSON.parse(document.getElementById("data").textContent);
const PAGE_OF_ROWS = 100;
const VERDICTS = __VERDICTS__;
const GLYPHS = { unsupported: "–", "not-run": "?", diverges: "≠", fail: "✕", timeout: "T", crash: "!" };

const byId = (id) => document.getElementById(id);
const number = (value) => (value || 0).toLocaleString("en");
const count = (value, noun) => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;
const distinct = (values) => [...new Set(values)].sort(new Intl.Collator("en", { numeric: true }).compare);
const letter = (position) => String.fromCharCode(65 + position);

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else element.setAttribute(name, value);
  }
  element.append(...children.flat(Infinity).filter(Boolean));
  return element;
}
const html = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
const note = (...words) => html("p", { class: "faint" }, words);

function groupBy(items, key) {
  const groups = new Map();
  for (const item of items) {
    const name = key(item);
    if (!groups.has(name)) groups.set(name, []);
    groups.get(name).push(item);
  }
  return groups;
}

// A cell: the parts of its id, its record in each run, and the causes that explain it in any.
const cells = [...new Set(runs.flatMap((run) => Object.keys(run.records)))].sort().map((id) => {
  const [family, name = "", types = "", width = "", ...variants] = id.split("/");
  return { id, family, name, types, width, variants, records: runs.map((run) => run.records[id]), causes: [] };
});
const cellById = new Map(cells.map((cell) => [cell.id, cell]));
runs.forEach((run, position) => {
  for (const cause of run.causes) {
    for (const id of cause.cells) cellById.get(id).causes.push({ ...cause, position });
  }
});
for (const cell of cells) {
  const states = cell.records.filter(Boolean).flatMap((record) =>
    [record.verdict, record.new && "new", record.known && "known", record.stale && "stale", record.fixed && "fixed"]);
  const causes = cell.causes.flatMap((cause) => [cause.id, cause.cause]);
  cell.words = [cell.id, ...states, ...causes].filter(Boolean).join(" ").toLowerCase();
}

// Marks

// One run's mark for some cells: the worst verdict, and a full dot only if every pass was exhaustive.
function mark(records, run, withType) {
  if (!records.length) return html("span", { class: "mark absent", title: "not in this run" }, "·");
  const verdict = VERDICTS[Math.max(...new Set(records.map((record) => VERDICTS.indexOf(record.verdict))))];
  const worst = records.filter((record) => record.verdict === verdict);
  const every = worst.every((record) => record.exhaustive);
  const isNew = records.some((record) => record.new);
  const emulated = run.emulated && !["unsupported", "not-run"].includes(verdict);
  const words = [isNew && "new", verdict, verdict === "pass" && (every ? "on every input" : "on a sample"),
    emulated && "(emulated)", records.length > 1 && `in ${worst.length} of ${records.length} cells`];
  const types = withType ? distinct(worst.map((record) => record.result_type).filter(Boolean)) : [];
  const classes = ["mark", verdict, isNew && "new", emulated && "emulated"];
  return html("span", { class: classes.filter(Boolean).join(" "), title: words.filter(Boolean).join(" ") },
    [GLYPHS[verdict] || (every ? "●" : "○"), ...types].join(" "));
}

const marks = (group, withType) => runs.map((run, position) =>
  mark(group.map((cell) => cell.records[position]).filter(Boolean), run, withType));

function legend() {
  const entry = (record, words, run = {}) => html("span", {}, mark([record], run), " ", words);
  return [
    entry({ verdict: "pass", exhaustive: true }, "pass, every input"),
    entry({ verdict: "pass" }, "pass, sampled"),
    Object.keys(GLYPHS).map((verdict) => entry({ verdict }, verdict)),
    entry({ verdict: "fail", new: true }, "boxed: new"),
    entry({ verdict: "pass" }, "dashed: emulated", { emulated: true }),
  ].flat();
}

const runTitle = (run, position) => [
  html("strong", {}, runs.length > 1 && `${letter(position)}: `, run.toolchain),
  run.emulated && html("span", { class: "tag" }, "EMULATED"),
];

// Lists and tables of cells

const link = (cell) => html("button", { class: "open id", click: () => openCells([cell]) }, cell.id);

function brief(cell) {
  const records = cell.records.filter(Boolean);
  const record = records.find((each) => each.new) || records.find((each) => each.wrong) || records[0];
  if (record.new && record.stale) return `stale entry ${record.stale.join(", ")}`;
  const example = (record.unexplained_examples || record.examples || [])[0];
  if (example) return `${example.in.join(", ")} gives ${example.got}, want ${example.want}`;
  return (record.reason || `${number(record.checked)} checked`).slice(0, 120);
}

function paged(items, draw, holder, whole = holder) {
  let shown = 0;
  const more = html("button", { class: "more", click: grow });
  function grow() {
    holder.append(...items.slice(shown, (shown += PAGE_OF_ROWS)).map(draw));
    more.textContent = `Show more (${number(items.length - shown)} left)`;
    more.hidden = shown >= items.length;
  }
  grow();
  return [whole, more];
}

function list(group) {
  const body = html("tbody");
  const row = (cell) => html("tr", {},
    html("td", {}, marks([cell])), html("td", {}, link(cell)), html("td", { class: "faint id" }, brief(cell)));
  return paged(group, row, body, html("table", { class: "list" }, body));
}

function iso(cell) {
  const type = cell.records.find((record) => record?.iso_type)?.iso_type;
  return type && html("span", { class: "faint" }, `ISO ${type}`);
}

function grid(group, rowOf, columnOf, withType) {
  const columns = distinct(group.map(columnOf));
  const rows = groupBy(group, rowOf);
  const square = (inside) => html("td", {}, inside && html("button",
    { class: "open", "aria-label": inside[0].id, click: () => openCells(inside) }, marks(inside, withType),
    withType && iso(inside[0])));
  const row = (name) => {
    const squares = groupBy(rows.get(name), columnOf);
    return html("tr", {}, html("th", { scope: "row" }, name), columns.map((column) => square(squares.get(column))));
  };
  const head = html("tr", {}, html("td"), columns.map((column) => html("th", { scope: "col" }, column)));
  return html("div", { class: "scroll" }, html("table", { class: withType ? "map types" : "map" },
    html("thead", {}, head), html("tbody", {}, distinct(rows.keys()).map(row))));
}

// Narrows cells by a row of menus, each of which offers only what those before it leave.
const chosen = { Call: "fma", "Third argument": "int" };
function menus(group, keys) {
  const row = html("p");
  for (const [label, key] of Object.entries(keys)) {
    const options = distinct(group.map(key));
    const value = options.includes(chosen[label]) ? chosen[label] : options[0];
    group = group.filter((cell) => key(cell) === value);
    if (!options.some(Boolean)) continue;
    const change = (event) => {
      chosen[label] = event.target.value;
      show();
      document.getElementsByName(label)[0].focus();
    };
    const menu = html("select", { name: label, change },
      options.map((option) => html("option", { value: option }, option || "none")));
    menu.value = value;
    row.append(html("label", {}, label, " ", menu));
  }
  return [row, group];
}

// The largest error in each 256th of the inputs, in the order of their bits. A cross is off the scale.
function plot(errors) {
  const [left, top, height] = [50, 10, 80];
  const bounded = (error) => error < 2 ** 16;
  const most = Math.max(1, ...errors.filter(bounded));
  const path = (draw) => errors.map((error, position) => draw(error, left + position)).join("");
  const bar = (error, x) => (bounded(error) && error > 0
    ? `M${x} ${top + height}v${-Math.max(1, (height * error) / most)}h1V${top + height}z` : "");
  const cross = (error, x) => (bounded(error) ? "" : `M${x - 2} 2l4 4m0 -4l-4 4`);
  const label = (x, y, anchor, words) => svg("text", { x, y, "text-anchor": anchor }, words);
  const under = top + height + 12;
  return svg("svg", { class: "plot", viewBox: "0 0 320 118", role: "img", "aria-label": "ULP error by input" },
    svg("path", { class: "axis", d: `M${left - 0.5} ${top}v${height + 0.5}h257` }),
    svg("path", { class: "bars", d: path(bar) }), svg("path", { class: "unbounded", d: path(cross) }),
    label(left - 4, top + 6, "end", most < 1e4 ? `${+most.toPrecision(3)}` : most.toExponential(1)),
    label(left - 4, top + height / 2, "end", "ULP"), label(left - 4, top + height, "end", "0"),
    ["+0", "+2", "−0", "−2"].map((words, quarter) => label(left + 64 * quarter, under, "middle", words)),
    label(left + 128, under + 13, "middle", "input, in the order of its bits"));
}

// One cell in full

// A family's own keys, such as an atomic's outcome counts, are shown as they are.
const SHOWN_BY_NAME = new Set(`verdict known new checked wrong unexplained undefined differing exhaustive
  examples unexplained_examples stale reason rule approximate result_type expected_type iso_type type_known
  max_ulp max_abs max_rel worst nonfinite ulp_by_input back_end depends_on_hardware hardware hidden_faults`.split(/\s+/));

function inWords(value) {
  if (value === null || typeof value !== "object") return value?.toLocaleString("en") ?? "none";
  if (Array.isArray(value)) return value.map(inWords).join(typeof value[0] === "object" ? "\n" : " or ");
  return Object.entries(value).map(([key, inner]) => `${key}: ${inWords(inner)}`).join("; ");
}

function recordDetail(cell, record, position) {
  const run = runs[position];
  const title = html("h3", {}, runTitle(run, position));
  if (!record) return [title, note("Not in this run.")];
  const largest = (top) => top && `${top.value}, at input ${number(top.index)}`;
  const facts = {
    Verdict: [mark([record], run), ` ${record.verdict}`, record.known && ", known", record.new && ", new",
      record.back_end && ", in the back end", record.depends_on_hardware && "; it depends on the hardware"],
    Reason: record.reason,
    Rule: record.rule,
    "Result type": record.result_type,
    "The rule's type": record.expected_type,
    "ISO C++23's type": record.iso_type,
    "Inputs checked": record.checked && `${number(record.checked)} (${record.exhaustive ? "every input" : "a sample"})`,
    Wrong: record.wrong && `${number(record.wrong)}, of which ${number(record.unexplained)} unexplained`,
    "Not the reference's bits": record.differing && number(record.differing),
    "Undefined, so not judged": record.undefined && number(record.undefined),
    "Infinite or NaN, so in no error": record.nonfinite && number(record.nonfinite),
    "Worst error": record.worst && `${record.worst.ulp} ULP from the exact value, at ${record.worst.values.join(", ")} (${record.worst.in.join(", ")})`,
    "Largest ULP error": largest(record.max_ulp),
    "Largest absolute error": largest(record.max_abs),
    "Largest relative error": largest(record.max_rel),
    "Rests on a model of": record.approximate?.join(", "),
    "On other hardware": Object.entries(record.hardware ?? {}).map(
      ([name, { verdict, wrong }]) => `${name}: ${verdict}, ${number(wrong)} wrong`).join("; "),
    "Back-end faults that emu hides": record.hidden_faults?.join(", "),
    "Known causes": cell.causes.filter((cause) => cause.position === position).map((cause) => cause.cause).join(" "),
    "Stale entries": record.stale?.join(", "),
    ...Object.fromEntries(Object.entries(record).filter(([key]) => !SHOWN_BY_NAME.has(key)).map(
      ([key, value]) => [key[0].toUpperCase() + key.slice(1).replaceAll("_", " "), inWords(value)])),
    Replay: html("code", {}, `./hipsweep run ${cell.id} ${run.replay}`),
  };
  const example = (each) => html("pre", {},
    each.finding ? `Known: ${each.finding}\n` : record.new && record.findings?.length > 0 && "Not explained:\n",
    each.text || `${each.in.join(", ")} gives ${each.got}, want ${each.want}`, each.replay && `\n${each.replay}`);
  return [
    title,
    html("dl", {}, Object.entries(facts).map(([name, value]) => value && [html("dt", {}, name), html("dd", {}, value)])),
    record.ulp_by_input && plot(record.ulp_by_input),
    (record.unexplained_examples || record.examples || []).map(example),
  ];
}

function openCells(group) {
  const [cell] = group;
  const content = group.length > 1
    ? [html("h2", {}, count(group.length, "cell")), list(group)]
    : [html("h2", {}, cell.id), cell.records.map((record, position) => recordDetail(cell, record, position))];
  byId("detail-body").replaceChildren(html("div", {}, content));
  if (!byId("detail").open) byId("detail").showModal();
}

// Views: each has the cells that it can show, and draws those that the search leaves.

function findings(group) {
  const fresh = group.filter((cell) => cell.records.some((record) => record?.new));
  const pairs = group.flatMap((cell) => cell.causes.map((cause) => ({ cell, cause })));
  const causes = [...groupBy(pairs, (pair) => pair.cause.cause).values()].sort((a, b) => b.length - a.length);
  const section = (shared) => {
    const members = [...new Set(shared.map((pair) => pair.cell))];
    const { cause, example } = shared[0].cause;
    const inRuns = runs.map((run, position) => mark(
      shared.filter((pair) => pair.cause.position === position).map((pair) => pair.cell.records[position]), run));
    const toggle = ({ target }) => target.children.length === 1 && target.append(...list(members));
    return html("details", { class: "cause", toggle }, html("summary", {}, inRuns, " ", cause, " ",
      html("span", { class: "faint" }, `(${count(members.length, "cell")})`), html("code", {}, example)));
  };
  return [
    html("h2", {}, `New: ${count(fresh.length, "cell")}`), list(fresh),
    html("h2", {}, `Known: ${count(causes.length, "cause")}`), causes.map(section),
  ];
}

function heatMaps(group) {
  const [row, left] = menus(group, { Family: (cell) => cell.family, Width: (cell) => cell.width });
  const operation = (cell) => [cell.name, ...cell.types.split(".to.").slice(1)].join(" to ");
  return [row, note("Operations by the type of their first operand. A square shows the worst of its cells."),
    grid(left, operation, (cell) => cell.types.split(".")[0])];
}

function promotion(group) {
  const argument = (position) => (cell) => cell.types.split(".")[position] || "";
  const [row, left] = menus(group, {
    Call: (cell) => cell.name,
    Form: (cell) => [cell.width, ...cell.variants].join("/"),
    "Third argument": argument(2),
  });
  return [row, note("The type of the result, by first argument (rows) and second (columns)."),
    grid(left, argument(0), argument(1), true)];
}

function atomics(group) {
  const memory = (cell) => cell.variants.find((word) => ["global", "shared", "pinned"].includes(word)) || "";
  const [row, left] = menus(group, { Memory: memory });
  return [row, note("A square shows the worst of its scopes and memory orders."),
    grid(left, (cell) => cell.name, (cell) => (cell.width === "x1" ? cell.types : `${cell.types} ${cell.width}`))];
}

function math(group) {
  const figure = (cell) => html("div", {}, link(cell), cell.records.map((record, position) =>
    record?.ulp_by_input && html("figure", {}, plot(record.ulp_by_input), html("figcaption", { class: "faint" },
      runs.length > 1 && `${letter(position)}: `, mark([record], runs[position]),
      ` at most ${+Number(record.max_ulp?.value || 0).toPrecision(3)} ULP; `.replace("NaN", "unbounded"),
      `${number(record.differing)} not correctly rounded`))));
  const misrounded = (cell) => Math.max(...cell.records.map((record) => record?.differing || 0));
  const worstFirst = [...group].sort((a, b) => misrounded(b) - misrounded(a));
  return [note("The largest error in each 256th of the inputs. A cross marks one off the scale, such as a wrong NaN."),
    paged(worstFirst, figure, html("div", { class: "plots" }))];
}

const VIEWS = [
  { name: "Findings", draw: findings, has: () => true },
  { name: "Heat maps", draw: heatMaps, has: (cell) => !["promote", "atomic"].includes(cell.family) },
  { name: "Promotion", draw: promotion, has: (cell) => cell.family === "promote" },
  { name: "Atomics", draw: atomics, has: (cell) => cell.family === "atomic" },
  { name: "Math", draw: math, has: (cell) => cell.records.some((record) => record?.ulp_by_input) },
  { name: "Cells", draw: list, has: () => true },
].filter((view) => view.draw === findings || cells.some(view.has));
let current = VIEWS.find((view) => `#${encodeURI(view.name)}` === location.hash) || VIEWS[0];

function show() {
  const terms = byId("search").value.toLowerCase().split(/[\s*]+/).filter(Boolean);
  const found = cells.filter((cell) => terms.every((term) => cell.words.includes(term)));
  const group = found.filter(current.has);
  const hits = terms.length > 0 && html("p", { id: "hits", class: "faint" }, `The search finds ${count(found.length, "cell")}.`);
  const passes = terms.length > 0 && current.draw === findings && [html("h2", {}, "All that it finds"), list(found)];
  byId("view").replaceChildren(html("div", {}, hits, group.length > 0 && [current.draw(group), passes]));
  for (const view of VIEWS) view.tab.setAttribute("aria-current", view === current);
}

for (const view of VIEWS) {
  view.tab = html("button", { click: () => { current = view; show(); } }, view.name);
  byId("tabs").append(view.tab);
}
byId("runs").append(...runs.map((run, position) => html("div", { class: "run" },
  runTitle(run, position), " ", run.totals, note(`${run.file}; ${run.setting}; ${run.where}`))));
byId("legend").append(...legend());
byId("search").addEventListener("input", show);
byId("detail").addEventListener("click", ({ target, offsetX, offsetY }) => {
  const outside = offsetX < 0 || offsetY < 0 || offsetX > target.offsetWidth || offsetY > target.offsetHeight;
  if (target === byId("detail") && outside) target.close();
});
show();
