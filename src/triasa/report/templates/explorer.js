// The heat map of one residue, and the details and histogram of one context. Names are inserted only as text nodes.

const data = JSON.parse(document.getElementById("data").textContent);
const { blue, orange, grey, textColour } = data.colours;
const [map, histogram, details, tooltip, searchInput] = [
  "plot-heat_map",
  "plot-context_histogram",
  "details",
  "tooltip",
  "search",
].map((id) => document.getElementById(id));

const CELL_SIZE = 17,
  LEFT = 36,
  TOP = 24,
  MAP_SIZE = CELL_SIZE * data.neighbours.length;
const SOURCE_DESCRIPTIONS = {
  observed: "this context’s HOA",
  tripeptide: "the lower quartile of its isolated area",
  floor: "raised to the floor",
  terminus: "pooled over this end of the chain",
  esa: "the ESA; too few observations",
};
let selectedContext;

const formatCount = (n) => n.toLocaleString("en");
const formatArea = (value) => `${+value.toFixed(1)} Å²`;
const formatContext = (context) =>
  `${[...context].map((symbol) => data.residueNames[symbol] ?? "end").join("-")} (${context})`;
const parseBins = (row) => row.histogram.split(" ").map(Number);

function getContextRow(context) {
  const values = data.contexts[context];
  return values && Object.fromEntries(data.fields.map((field, i) => [field, values[i]]));
}

function createElement(tag, ...children) {
  const node = document.createElement(tag);
  node.append(...children);
  return node;
}

function appendSvgElement(parent, tag, attributes, text = "") {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.textContent = text;
  return parent.appendChild(node);
}

// Styles are SVG attributes instead of CSS rules, so that a downloaded figure retains them.
function resetPlot(container, name, width, height) {
  container.replaceChildren();
  const svg = appendSvgElement(container, "svg", {
    viewBox: `0 0 ${width} ${height}`,
    width,
    height,
    "data-name": name,
    "font-family": "Helvetica, Arial, sans-serif",
    "font-size": 10,
    "text-anchor": "middle",
    fill: textColour,
  });
  appendSvgElement(svg, "rect", { width, height, fill: "#fff" });
  return svg;
}

function getRatioColour(ratio) {
  const [low, high] = data.ratioRange;
  const fraction = Math.min(Math.max((ratio - low) / (high - low), 0), 1);
  return data.colourRamp[Math.round(fraction * (data.colourRamp.length - 1))];
}

function drawMap(aa) {
  const bottom = TOP + MAP_SIZE,
    centreX = LEFT + MAP_SIZE / 2;
  const svg = resetPlot(map, `heat_map_${data.residueNames[aa]}`, LEFT + MAP_SIZE + 4, bottom + 74);
  const title = `${data.residueNames[aa]}: HOA ÷ ESA (${formatArea(data.esa[aa])})`;
  appendSvgElement(
    svg,
    "text",
    { x: LEFT, y: 14, "text-anchor": "start", "font-weight": "bold", "font-size": 12 },
    title,
  );
  [...data.neighbours].forEach((previous, i) => {
    appendSvgElement(svg, "text", { x: LEFT - 9, y: TOP + i * CELL_SIZE + 12 }, previous);
    appendSvgElement(svg, "text", { x: LEFT + i * CELL_SIZE + 8, y: bottom + 12 }, previous);
    [...data.neighbours].forEach((next, j) => {
      const context = previous + aa + next,
        row = getContextRow(context);
      const x = LEFT + j * CELL_SIZE,
        y = TOP + i * CELL_SIZE,
        fill = row ? getRatioColour(row.hoa / data.esa[aa]) : grey;
      appendSvgElement(svg, "rect", {
        x,
        y,
        width: CELL_SIZE - 1,
        height: CELL_SIZE - 1,
        fill,
        "data-context": context,
      });
      if (row && row.n <= data.minCount)
        appendSvgElement(svg, "circle", { cx: x + 8, cy: y + 8, r: 1.5, "pointer-events": "none" });
    });
  });
  appendSvgElement(svg, "text", { x: centreX, y: bottom + 28 }, "Next residue");
  appendSvgElement(svg, "text", { transform: `translate(10 ${TOP + MAP_SIZE / 2}) rotate(-90)` }, "Previous residue");
  const rampHalfWidth = 2 * data.colourRamp.length,
    y = bottom + 42;
  data.colourRamp.forEach((fill, i) =>
    appendSvgElement(svg, "rect", { x: centreX - rampHalfWidth + 4 * i, y, width: 4.5, height: 9, fill }),
  );
  [`≤ ${data.ratioRange[0]}`, "1 = ESA", `≥ ${data.ratioRange[1]}`].forEach((label, i) =>
    appendSvgElement(svg, "text", { x: centreX + (i - 1) * rampHalfWidth, y: y + 22 }, label),
  );
  appendSvgElement(svg, "rect", {
    id: "selection",
    width: CELL_SIZE,
    height: CELL_SIZE,
    fill: "none",
    stroke: textColour,
    "stroke-width": 2,
    "pointer-events": "none",
  });
}

function drawHistogram(context, row) {
  const [width, height, left, top, bottom] = [397, 262, 40, 52, 226];
  const svg = resetPlot(histogram, `context_${context.replaceAll(".", "_")}`, width, height);
  if (!row)
    return appendSvgElement(
      svg,
      "text",
      { x: width / 2, y: height / 2 },
      `${formatContext(context)} was never observed.`,
    );
  const aa = context[1],
    esa = data.esa[aa],
    residueCounts = [];
  for (const other of Object.keys(data.contexts)) {
    if (other[1] === aa)
      parseBins(getContextRow(other)).forEach((n, i) => (residueCounts[i] = (residueCounts[i] ?? 0) + n));
  }
  const total = residueCounts.reduce((sum, n) => sum + n);
  const contextPercentages = parseBins(row).map((n) => (100 * n) / row.n),
    residuePercentages = residueCounts.map((n) => (100 * n) / total);
  const maxPercentage = Math.max(...contextPercentages, ...residuePercentages),
    step = [1, 2, 5, 10, 20].find((size) => maxPercentage <= 5 * size);
  const xEnd = Math.max(residueCounts.length * data.binWidth, esa) + data.binWidth,
    yEnd = Math.ceil(maxPercentage / step) * step;
  const x = (value) => left + ((width - left - 12) * value) / xEnd,
    y = (percentage) => bottom - ((bottom - top) * percentage) / yEnd;
  const buildStepPath = (percentages) =>
    `M${left} ${bottom}${percentages.map((s, i) => `V${y(s)}H${x((i + 1) * data.binWidth)}`).join("")}V${bottom}`;

  for (let percentage = 0; percentage <= yEnd; percentage += step) {
    appendSvgElement(svg, "path", {
      d: `M${left} ${y(percentage)}H${x(xEnd)}`,
      stroke: grey,
      opacity: percentage ? 0.25 : 1,
    });
    appendSvgElement(svg, "text", { x: left - 6, y: y(percentage) + 3.5, "text-anchor": "end" }, percentage);
  }
  for (let value = 0; value <= xEnd; value += xEnd > 180 ? 50 : 25)
    appendSvgElement(svg, "text", { x: x(value), y: bottom + 14 }, value);
  appendSvgElement(svg, "text", { x: x(xEnd / 2), y: bottom + 30 }, "Accessible surface area (Å²)");
  appendSvgElement(svg, "text", { transform: `translate(10 ${(top + bottom) / 2}) rotate(-90)` }, "Observations (%)");
  const series = [
    [buildStepPath(contextPercentages), `${context}, n = ${formatCount(row.n)}`, { fill: blue }],
    [
      buildStepPath(residuePercentages),
      `Every ${data.residueNames[aa]}, n = ${formatCount(total)}`,
      { fill: "none", stroke: grey, "stroke-width": 1.5 },
    ],
    [`M${x(esa)} ${top}V${bottom}`, `ESA, ${formatArea(esa)}`, { stroke: textColour, "stroke-dasharray": "3 2" }],
    [`M${x(row.hoa)} ${top}V${bottom}`, `HOA, ${formatArea(row.hoa)}`, { stroke: orange, "stroke-width": 2 }],
  ];
  series.forEach(([d, label, style], i) => {
    const legendX = left + 190 * (i >> 1),
      legendY = 14 + 16 * (i % 2);
    appendSvgElement(svg, "path", { d, ...style });
    appendSvgElement(svg, "path", {
      d: i ? `M${legendX} ${legendY}h14` : `M${legendX} ${legendY - 4}h14v8h-14z`,
      ...style,
    });
    appendSvgElement(svg, "text", { x: legendX + 20, y: legendY + 3.5, "text-anchor": "start" }, label);
  });
}

function showDetails(context, row) {
  const properties = [["Observations", [formatCount(row?.n ?? 0)]]];
  if (row) {
    const witness = createElement(row.url ? "a" : "span", row.witness);
    if (row.url) Object.assign(witness, { href: row.url, target: "_blank", rel: "noreferrer" });
    properties.push(
      ["HOA", [`${formatArea(row.hoa)}, ${(row.hoa / data.esa[context[1]]).toFixed(2)} × ESA`]],
      ["Runner-up", [row.runner_up === null ? "none" : formatArea(row.runner_up)]],
      ["Reference", [row.source ? `${formatArea(row.max_asa)}, ${SOURCE_DESCRIPTIONS[row.source]}` : "none"]],
      ["Witness", [witness, row.ss ? `, ${data.structureNames[row.ss]}` : ""]],
      ["Missing atoms", [row.checked ? "none in the three residues" : "not checked: its file cannot show them"]],
    );
  }
  details.querySelector("h3").textContent = formatContext(context);
  details
    .querySelector("dl")
    .replaceChildren(
      ...properties.flatMap(([name, parts]) => [createElement("dt", name), createElement("dd", ...parts)]),
    );
}

function selectContext(context) {
  if (context[1] !== selectedContext?.[1]) drawMap(context[1]);
  selectedContext = context;
  const outline = document.getElementById("selection");
  outline.setAttribute("x", LEFT + data.neighbours.indexOf(context[2]) * CELL_SIZE - 0.5);
  outline.setAttribute("y", TOP + data.neighbours.indexOf(context[0]) * CELL_SIZE - 0.5);
  for (const button of document.querySelectorAll("[data-residue]")) {
    button.setAttribute("aria-pressed", button.dataset.residue === context[1]);
  }
  const row = getContextRow(context);
  showDetails(context, row);
  drawHistogram(context, row);
}

document.addEventListener("click", ({ target }) => {
  const { context, residue } = target.dataset;
  if (context) selectContext(context);
  if (residue) selectContext(selectedContext[0] + residue + selectedContext[2]);
});

map.addEventListener("pointermove", ({ target, clientX, clientY }) => {
  const { context } = target.dataset;
  tooltip.hidden = !context;
  if (!context) return;
  const row = getContextRow(context);
  const summary = row
    ? `HOA ${formatArea(row.hoa)}, n = ${formatCount(row.n)}\nWitness ${row.witness}`
    : "Never observed";
  tooltip.textContent = `${formatContext(context)}\n${summary}`;
  tooltip.style.left = `${Math.min(clientX + 14, document.documentElement.clientWidth - tooltip.offsetWidth - 4)}px`;
  tooltip.style.top = `${Math.max(clientY - tooltip.offsetHeight - 10, 4)}px`;
});
map.addEventListener("pointerleave", () => (tooltip.hidden = true));

map.addEventListener("keydown", (event) => {
  const direction = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] }[event.key];
  if (!direction) return;
  event.preventDefault();
  const shiftSymbol = (symbol, offset) => data.neighbours[data.neighbours.indexOf(symbol) + offset] ?? symbol;
  selectContext(
    shiftSymbol(selectedContext[0], direction[0]) + selectedContext[1] + shiftSymbol(selectedContext[2], direction[1]),
  );
});

searchInput.addEventListener("input", () => {
  const letters = new Map([
    ["END", "."],
    ...Object.entries(data.residueNames).map(([aa, name]) => [name.toUpperCase(), aa]),
  ]);
  const text = searchInput.value.toUpperCase().replace(/[-–_\s]/g, "");
  const symbols =
    text.length === 3 ? [...text] : (text.match(/\.|[^.]{1,3}/g) ?? []).map((part) => letters.get(part) ?? part);
  const isValid =
    symbols.length === 3 && symbols.every((symbol) => [...data.neighbours].includes(symbol)) && symbols[1] !== ".";
  searchInput.setAttribute("aria-invalid", !isValid && text.length > 2);
  if (isValid) selectContext(symbols.join(""));
});

selectContext(data.initialContext);
