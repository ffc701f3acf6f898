// An archive's page: the heat map, and beside it the chosen level with its path and lineage.

const VERDICTS = {
  solvable: { word: "beatable", mark: "square" },
  impossible: { word: "unbeatable", mark: "dot" },
  unknown: { word: "unknown", mark: "diamond" },
};
const FORMS = { cppn: "CPPN", direct: "direct" };
const RAMP = [[166, 219, 196], [72, 176, 178], [42, 116, 168], [38, 56, 124], [24, 20, 56]];
const STEP_SECONDS = 0.04;
const GENERATION_SECONDS = 0.9;

const byId = (id) => document.getElementById(id);
const formatNumber = (number) => number?.toLocaleString("en", { maximumSignificantDigits: Number.isInteger(number) ? 21 : 4 }) ?? "none";

const data = await unpack(byId("archive-data").textContent);
const levels = data.levels.map((row, index) => ({ index, ...Object.fromEntries(data.fields.map((name, at) => [name, row[at]])) }));
const byNumber = new Map(levels.map((level) => [level.number, level]));
const elites = levels.slice(0, data.eliteCount); // the fittest first

function rampColour(fraction) {
  const place = fraction * (RAMP.length - 1);
  const below = Math.min(Math.floor(place), RAMP.length - 2);
  return `rgb(${RAMP[below].map((value, part) => Math.round(value + (RAMP[below + 1][part] - value) * (place - below)))})`;
}

// Return the colour of each elite, and the legend's entries.
function colouring(field) {
  if (field === "form") {
    const entries = Object.entries(FORMS).map(([form, name]) => legendEntry({ mark: "square", colour: styleColour(form) }, name));
    const colours = { cppn: styleColour("cppn"), direct: styleColour("direct") };
    return { colourOf: (level) => colours[level.form], entries };
  }
  // The built-in fitness is one constant for all that are not beatable, which would waste the ramp.
  const unbeaten = new Set(elites.filter((level) => level.evolved !== "solvable").map((level) => level[field]));
  const plain = field === "fitness" && unbeaten.size < 2 ? { impossible: styleColour("impossible"), unknown: styleColour("undecided") } : {};
  const values = elites.filter((level) => !plain[level.evolved]).map((level) => level[field]).sort((a, b) => a - b);
  const [low, high] = [values[0], values.at(-1)];
  const ramp = element("span", "ramp");
  ramp.style.background = `linear-gradient(to right, ${RAMP.map((parts) => `rgb(${parts})`)})`;
  const entries = values.length ? [element("li", "", formatNumber(low), ramp, formatNumber(high))] : [];
  const colourOf = (level) => plain[level.evolved] ?? rampColour(high > low ? (level[field] - low) / (high - low) : 0.5);
  return { colourOf, entries, plain };
}

function paintMap(map) {
  const { colourOf, entries, plain } = colouring(byId("colour").value);
  map.area.classList.toggle("by-form", byId("colour").value === "form");
  // Where the game overturns evolution's verdicts, a shape has no one colour, and the plain one gets an entry.
  const isMixed = elites.some((level) => level.verdict !== level.evolved);
  const isPlain = (level) => plain?.[level.evolved];
  if (isMixed && elites.some(isPlain)) entries.push(legendEntry({ mark: "square", colour: plain.impossible }, "unbeatable in the tile model"));
  const markColour = (kind) => (plain?.unknown && !isMixed ? (plain[kind] ?? rampColour(0.5)) : styleColour("quiet"));
  const marks = Object.entries(VERDICTS)
    .filter(([kind]) => elites.some((level) => level.verdict === kind))
    .map(([kind, { word, mark }]) => legendEntry({ mark, colour: markColour(kind) }, word));
  map.show(elites, (level) => ({ mark: VERDICTS[level.verdict].mark, colour: colourOf(level) }), [...marks, ...entries]);
}

function lineageOf(elite) {
  const line = [];
  for (let level = elite; level; level = byNumber.get(level.parent)) line.push(level);
  return line.reverse();
}

const isConversion = (level) => level.form === "direct" && byNumber.get(level.parent)?.form === "cppn";

function describeOrigin(level, line) {
  const form = element("span", `agent ${level.form}`, FORMS[level.form]);
  const mate = level.mate === null ? "" : `, with mate ${formatNumber(level.mate)}`;
  const source = level.parent === null ? "a random genome" : `from ${formatNumber(level.parent)}${mate}`;
  const words = [form, ` · evaluation ${formatNumber(level.number)}, ${source}.`];
  const turn = line.findIndex(isConversion);
  if (isConversion(level)) words.push(" ", element("strong", "conversion", "The CPPN became direct here."));
  else if (turn >= 0) words.push(" ", element("span", "conversion", `Direct from generation ${turn + 1}.`));
  return words;
}

function browse() {
  const panel = byId("level");
  const view = new LevelView(panel.querySelector("canvas"), data.art);
  const pictures = byId("pictures").textContent.trim().split("\n").filter(Boolean);
  let line, shown;

  const solution = new Stepper(byId("solution"), STEP_SECONDS, (step, last) => {
    view.show(step, shown.verdict === "solvable" ? {} : { colour: styleColour("quiet") });
    return `step ${step} of ${last}`;
  });
  const lineage = new Stepper(byId("lineage"), GENERATION_SECONDS, (generation, last) => {
    showLevel(line[generation]);
    return `${generation + 1} of ${last + 1}`;
  });
  const map = new HeatMap(document.querySelector(".heat-map"), data.axes, elites, {
    merge: (fitter) => fitter,
    describe: (level) => `${describeCell(data.axes, level.cell)}\n${VERDICTS[level.verdict].word}${level.model}, fitness ${formatNumber(level.fitness)}`,
    onSelect: select,
  });

  function select(elite, { byPointer }) {
    line = lineageOf(elite);
    const dot = (level) => element("span", isConversion(level) ? "direct turn" : level.form);
    byId("forms").replaceChildren(...line.map(dot));
    lineage.reset(line.length - 1, line.length - 1);
    const isBeside = getComputedStyle(panel).position === "sticky";
    if (byPointer && !isBeside) panel.scrollIntoView({ block: "nearest" });
  }

  async function showLevel(level) {
    shown = level;
    solution.pause();
    const isElite = level === line.at(-1);
    map.mark(line.at(-1).cell, isElite ? null : level.cell);
    const picture = pictures[level.index] && (await unpack(pictures[level.index]));
    if (shown !== level) return; // another was chosen meanwhile
    const title = `${isElite ? "Cell" : "Ancestor in cell"} ${level.cell.join("-")}`;
    byId("level-title").textContent = `${title}: ${VERDICTS[level.verdict].word}${level.model}, fitness ${formatNumber(level.fitness)}`;
    byId("level-cell").textContent = describeCell(data.axes, level.cell);
    byId("origin").replaceChildren(...describeOrigin(level, line));
    byId("measures").replaceChildren(...data.measures.map((name, at) => element("span", "tag", `${name} ${formatNumber(level.measures[at])}`)));
    panel.classList.toggle("converted", !isElite && isConversion(level));
    byId("undrawn").hidden = Boolean(picture);
    view.canvas.hidden = byId("solution").hidden = !picture;
    if (!picture) return;
    view.load(picture);
    byId("solution").querySelector("strong").textContent = level.verdict !== "solvable" && view.steps ? "Farthest" : "Solution";
    solution.reset(view.steps, 0);
  }

  byId("colour").onchange = () => paintMap(map);
  paintMap(map);
  select(elites[data.opening], { byPointer: false });
}

if (elites.length) browse();
