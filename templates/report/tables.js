// Marks, lists, grids and menus of cells. Long lists grow on demand.

const PAGE_OF_ROWS = 100;
const GLYPHS = { unsupported: "–", "not-run": "?", diverges: "≠", fail: "✕", timeout: "T", crash: "!" };

// One run's mark for some cells: the worst verdict, and a full dot only if every pass was exhaustive.
function mark(records, run, withType) {
  if (!records.length) return html("span", { class: "mark absent", title: "not in this run" }, "·");
  const verdict = VERDICTS[Math.max(...new Set(records.map((record) => VERDICTS.indexOf(record.verdict))))];
  const worst = records.filter((record) => record.verdict === verdict);
  const every = worst.every((record) => record.exhaustive);
  const isNew = records.some((record) => record.new);
  const passing = verdict === "unsupported" ? records.length - worst.length : 0;
  const emulated = run.emulated && !["unsupported", "not-run"].includes(verdict);
  const words = [isNew && "new", verdict, verdict === "pass" && (every ? "on every input" : "on a sample"),
    emulated && "(emulated)", records.length > 1 && `in ${worst.length} of ${records.length} cells`,
    passing > 0 && "and the others pass"];
  const types = withType ? distinct(worst.map((record) => record.result_type).filter(Boolean)) : [];
  const classes = ["mark", passing > 0 ? "partly" : verdict, isNew && "new", emulated && "emulated"];
  const glyph = passing > 0 ? "◐" : GLYPHS[verdict] || (every ? "●" : "○");
  return html("span", { class: classes.filter(Boolean).join(" "), title: words.filter(Boolean).join(" ") },
    [glyph, ...types].join(" "));
}

const marks = (group, withType) => runs.map((run, position) =>
  mark(group.map((cell) => cell.records[position]).filter(Boolean), run, withType));

function legend() {
  const entry = (record, words, run = {}) => html("span", {}, mark([record], run), " ", words);
  return [
    entry({ verdict: "pass", exhaustive: true }, "pass, every input"),
    entry({ verdict: "pass" }, "pass, sampled"),
    Object.keys(GLYPHS).map((verdict) => entry({ verdict }, verdict)),
    html("span", {}, mark([{ verdict: "pass" }, { verdict: "unsupported" }], {}), " some pass, some unsupported"),
    html("span", {}, mark([]), " not in this run"),
    html("span", {}, "blank: the matrix has no such cell"),
    entry({ verdict: "fail", new: true }, "boxed: new"),
    entry({ verdict: "pass" }, "dashed: emulated", { emulated: true }),
  ].flat();
}

const runTitle = (run, position) => [
  html("strong", {}, runs.length > 1 && `${letter(position)}: `, run.toolchain),
  run.emulated && html("span", { class: "tag" }, "EMULATED"),
];

// A link to one cell, or to the list of several. Its address is made when it is needed.
function opener(group, attributes, ...children) {
  const target = () => address({ cell: group.map((cell) => cell.id).join(" ") });
  const renew = (event) => event.currentTarget.setAttribute("href", target());
  return html("a", { href: "#", focus: renew, pointerenter: renew, click: renew, ...attributes }, children);
}

const link = (cell) => opener([cell], { class: "open id" }, cell.id);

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

function list(group, inBrief = brief) {
  const body = html("tbody");
  const row = (cell) => html("tr", {},
    html("td", {}, marks([cell])), html("td", {}, link(cell)), html("td", { class: "faint id" }, inBrief(cell)));
  return paged(group, row, body, html("table", { class: "list" }, body));
}

function iso(cell) {
  const type = cell.records.find((record) => record?.iso_type)?.iso_type;
  return type && html("span", { class: "faint" }, `ISO ${type}`);
}

const STEPS = { ArrowLeft: [0, -1], ArrowRight: [0, 1], ArrowUp: [-1, 0], ArrowDown: [1, 0] };

// An arrow key goes to the next square that is not blank.
function moveInGrid(event) {
  const step = STEPS[event.key];
  const from = event.target.closest("td");
  if (!step || !from || event.altKey) return;
  event.preventDefault();
  const { rows } = from.closest("table");
  let [row, column] = [from.parentElement.rowIndex, from.cellIndex];
  for (let square = from; square; ) {
    square = rows[(row += step[0])]?.cells[(column += step[1])];
    const next = square?.querySelector("a");
    if (next) return next.focus();
  }
}

// A grid is one stop for Tab, and its focused square stays clear of the sticky labels.
function focusInGrid({ currentTarget: box, target }) {
  if (!target.matches("a")) return;
  box.querySelector("a[tabindex='0']").tabIndex = -1;
  target.tabIndex = 0;
  box.style.scrollPaddingTop = `${box.querySelector("thead").offsetHeight + 4}px`;
  box.style.scrollPaddingLeft = `${box.querySelector("tbody th").offsetWidth + 4}px`;
  if (target.matches(":focus-visible")) target.scrollIntoView({ block: "nearest", inline: "nearest" });
}

// `rows` has, for each name, the cells of each column.
function table(columns, rows, style = "") {
  const withType = style === "types";
  const square = (inside) => html("td", {}, inside?.length > 0 && opener(inside,
    { class: "open", "aria-label": inside[0].id, tabindex: -1 }, marks(inside, withType), withType && iso(inside[0])));
  const head = html("tr", {}, html("td"), columns.map((column) => html("th", { scope: "col" }, column)));
  const body = rows.map(([name, squares]) => html("tr", {}, html("th", { scope: "row" }, name), squares.map(square)));
  const box = html("div", { class: "scroll", keydown: moveInGrid, focusin: focusInGrid },
    html("table", { class: `map ${style}` }, html("thead", {}, head), html("tbody", {}, body)));
  box.querySelector("a")?.setAttribute("tabindex", 0);
  return box;
}

function grid(group, rowOf, columnOf, style) {
  const columns = distinct(group.map(columnOf));
  const rows = groupBy(group, rowOf);
  const squares = (byColumn) => columns.map((column) => byColumn.get(column));
  return table(columns, distinct(rows.keys()).map((name) => [name, squares(groupBy(rows.get(name), columnOf))]), style);
}

// Narrows cells by a row of menus, each of which offers only what those before it leave.
const FIRST_CHOICES = { Call: "fma", "Third argument": "int" };
function menus(group, keys) {
  const row = html("p");
  for (const [label, key] of Object.entries(keys)) {
    const named = (cell) => key(cell) || "none";
    const options = distinct(group.map(named));
    const value = [place().get(label), FIRST_CHOICES[label], options[0]].find((each) => options.includes(each));
    if (!group.some(key)) continue;
    group = group.filter((cell) => named(cell) === value);
    const menu = html("select", { name: label, change: (event) => go({ [label]: event.target.value }) },
      options.map((option) => html("option", {}, option)));
    menu.value = value;
    row.append(html("label", {}, label, " ", menu));
  }
  return [row, group];
}
