// The plot of a 16-bit function's error: the largest among the inputs that share their top 8 bits.

function decode(bits, { exponent_bits: exponentBits, fraction_bits: fractionBits }) {
  const field = (bits & 0x7fff) >> fractionBits;
  const fraction = (bits % 2 ** fractionBits) / 2 ** fractionBits;
  const bias = 2 ** (exponentBits - 1) - 1;
  const special = fraction ? NaN : Infinity;
  const size = field > 2 * bias ? special : (fraction + (field > 0)) * 2 ** (Math.max(field, 1) - bias);
  return bits & 0x8000 ? -size : size;
}

const figure = (value) => (Number.isFinite(+value) ? `${+(+value).toPrecision(3)}` : "unbounded");

// The inputs lie in the order of their values, so the axis is logarithmic on either side of 0.
function plot(cell, record) {
  const errors = record.ulp_by_input;
  const format = TYPES[cell.types];
  const [left, top, height] = [50, 14, 80];
  const base = top + height;
  const at = (group) => left + (group < 128 ? 128 + group : 255 - group);
  const input = (bits) => (format
    ? `${+decode(bits, format).toPrecision(3)}` : `0x${bits.toString(16).toUpperCase().padStart(4, "0")}`);
  const bounded = (error) => error < 2 ** 16;
  const most = Math.max(1, ...errors.filter(bounded));
  const rise = (error) => (bounded(error) ? Math.max(1, (height * error) / most) : base - 4);
  const path = (draw) => errors.map((error, group) => draw(error, at(group))).join("");
  const bar = (error, x) => (bounded(error) && error > 0 ? `M${x} ${base}v${-rise(error)}h1V${base}z` : "");
  const cross = (error, x) => (bounded(error) ? "" : `M${x - 2} 2l4 4m0 -4l-4 4`);
  const hover = (error, group) => svg("rect", { class: "hover", x: at(group), y: 0, width: 1, height: base },
    svg("title", {}, `${input(group << 8)} to ${input((group << 8) + 255)}: `,
      bounded(error) ? `${error} ULP` : "off the scale"));
  const label = (x, y, anchor, words) => svg("text", { x, y, "text-anchor": anchor }, words);
  const ticks = [0xf0, 0xbc, 0x00, 0x3c, 0x70].map((group) =>
    (format?.exponent_bits === 8 && group % 128 === 0x3c ? group + 3.5 : group));
  const largest = Math.max(...errors.map((error) => (bounded(error) ? error : Infinity)));
  const worst = errors.findIndex((error) => (bounded(error) ? error : Infinity) === largest);
  return svg("svg", { class: "plot", viewBox: "0 0 330 122", role: "img", "aria-label": "ULP error by input" },
    svg("path", { class: "axis", d: `M${left - 0.5} ${top}V${base + 0.5}h257${ticks.map((tick) => `M${at(tick)} ${base}v3`).join("")}` }),
    svg("path", { class: "bars", d: path(bar) }), svg("path", { class: "unbounded", d: path(cross) }),
    largest > 0 && svg("circle", { class: "worst", cx: at(worst) + 0.5, cy: base - rise(largest), r: 3.5 }),
    label(left - 4, top + 4, "end", figure(most)), label(left - 4, top + height / 2, "end", "ULP"),
    label(left - 4, base, "end", "0"),
    ticks.map((tick) => label(at(tick), base + 13, "middle", format ? `${+(+input(tick * 256)).toPrecision(1)}`
      .replace("e+", "e") : input(tick * 256))),
    label(left + 128, base + 25, "middle", "input"), errors.map(hover));
}
