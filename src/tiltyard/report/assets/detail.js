// What the table and the replay dialog show of one task.

const data = await unpack(document.getElementById("table-data").textContent);
const { entries, episodes, proofs, texts } = data;

const RESULTS = { 1: "passed", 0: "failed", "-1": "unplayed" };
const STANDING_WORDS = { mixed: "depends on the seed", unplayed: "not played" };

// Turn a column of counts into a function that gives an entry's rows.
function spans(counts) {
  const starts = new Uint32Array(counts.length + 1);
  counts.forEach((count, entry) => (starts[entry + 1] = starts[entry] + count));
  return (entry) => {
    const rows = [];
    for (let row = starts[entry]; row < starts[entry + 1]; row++) rows.push(row);
    return rows;
  };
}

const episodesOf = spans(entries.episodeCount);
const tagRowsOf = spans(entries.tagCount);
const tagsOf = (entry) => tagRowsOf(entry).map((row) => entries.tags[row]);
const labelText = (tag) => data.pairs[tag].join("=");
const distinct = (items) => [...new Set(items)];
const proofsOf = (rows) => distinct(rows.map((row) => episodes.proof[row]));
const warningsOf = (rows) => distinct(proofsOf(rows).flatMap((proof) => proofs.warnings[proof] ?? []));
const failureOf = (row) => (episodes.result[row] === 0 ? data.endings[episodes.ending[row]] : null);
const isDrawn = (row) => episodes.proof[row] in proofs.drawing;
const counted = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

const agentColour = (agent) =>
  getComputedStyle(document.documentElement).getPropertyValue(`--colour-${agent % 6}`);

function verdictBadge(standing) {
  const kind = data.standings[standing];
  return element("span", `verdict ${kind}`, STANDING_WORDS[kind] ?? kind);
}

// All agents' episodes on one seed of an entry: by default, an explained or drawn failure.
function trialOf(entry, number) {
  const rows = episodesOf(entry);
  const interest = (row) => 4 * (row in episodes.rescue) + 2 * (row in episodes.drawing) + (episodes.result[row] === 0);
  const best = rows.reduce((a, b) => (interest(b) > interest(a) ? b : a), rows[0]);
  return rows.filter((row) => episodes.number[row] === (number ?? episodes.number[best]));
}

const drawingOf = (table, key) => (key in table.drawing ? loadDrawing(table.drawing[key]) : null);

async function drawThumbnail(canvas, entry) {
  const rows = trialOf(entry);
  const proof = await drawingOf(proofs, episodes.proof[rows[0]]);
  const played = await Promise.all(rows.map((row) => drawingOf(episodes, row)));
  const picture = new Picture(canvas, proof, 104);
  picture.scenery();
  played.forEach((drawing, i) => drawing && picture.path(drawing, agentColour(episodes.agent[rows[i]])));
  picture.path(proof, PROOF_COLOUR, { dashed: true });
  picture.figures(proof.still);
}

function outcomeNotes(row) {
  const [steps, reward] = [episodes.steps[row], episodes.reward[row]];
  const parts = [steps !== null && counted(steps, "step"), reward !== null && `reward ${reward}`];
  const ending = row in episodes.error ? episodes.result[row] === 0 && "error" : texts[failureOf(row)?.text];
  return [ending, ...parts].filter(Boolean);
}

function replayCommand(entry, row) {
  const quote = (word) => (/^[\w./=:,-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`);
  const [task, agent] = [entries.name[entry], data.agents[episodes.agent[row]]].map(quote);
  return `tiltyard replay DIR --task=${task} --agent=${agent} --episode=${episodes.number[row]}`;
}

// A panel is a figure for the dialog, and what the player needs if there is a drawing.
function panel(drawing, colour, proof, title, ...notes) {
  const canvas = drawing && element("canvas");
  const caption = element("figcaption", "", element("div", "title", ...title), ...notes);
  return { figure: element("figure", "", canvas ?? "", caption), canvas, drawing, colour, proof };
}

async function proofPanel(proof) {
  const drawing = await drawingOf(proofs, proof);
  const isSolved = data.standings[proofs.verdict[proof]] === "solvable";
  const title = [element("strong", "", isSolved ? "Proof" : "Task"), verdictBadge(proofs.verdict[proof])];
  return panel(drawing, PROOF_COLOUR, null, title, element("small", "", texts[proofs.reason[proof]]));
}

async function episodePanel(entry, row) {
  const [agent, result] = [episodes.agent[row], RESULTS[episodes.result[row]]];
  const drawing = await drawingOf(episodes, row);
  const title = [
    element("strong", `agent colour-${agent % 6}`, data.agents[agent]),
    element("span", `result ${result}`, result),
  ];
  const notes = [element("small", "", outcomeNotes(row).join(", "))];
  if (row in episodes.error) notes.push(element("pre", "", texts[episodes.error[row]]));
  else if (!drawing) {
    const command = element("code", "", replayCommand(entry, row));
    notes.push(element("small", "", "No replay in this file. If the run has its actions: ", command));
  }
  const proof = await drawingOf(proofs, episodes.proof[row]);
  const rescue = episodes.rescue[row];
  if (!rescue) return panel(drawing, agentColour(agent), proof, title, ...notes);
  notes.splice(1, 0, element("small", "lost", whereLost(rescue)));
  const mark = { frame: rescue.winnableUntil, label: `${data.agents[agent]}: ${whereLost(rescue)}` };
  return { ...panel(drawing, agentColour(agent), proof, title, ...notes), mark };
}

function whereLost({ winnableUntil, lostAt, reason }) {
  const why = texts[reason] ? `: ${texts[reason].replace(/\.$/, "")}` : "";
  if (lostAt === winnableUntil + 1) return `Lost at step ${lostAt}${why}.`;
  return `Winnable until step ${winnableUntil}${lostAt === null ? "" : `, and lost by step ${lostAt}${why}`}.`;
}

async function rescuePanel(row) {
  const { winnableUntil, drawing: codes } = episodes.rescue[row];
  const [agent, drawing] = [episodes.agent[row], await loadDrawing(codes)];
  const title = [element("strong", `agent colour-${agent % 6}`, `Rescue of ${data.agents[agent]}`), element("span", "result passed", "passes")];
  const note = `The same until step ${winnableUntil} (the ring), then ${counted(drawing.frames - 1 - winnableUntil, "step")} by the prover.`;
  return { ...panel(drawing, agentColour(agent), null, title, element("small", "", note)), mark: { frame: winnableUntil } };
}

// A failure and its rescue stay side by side.
async function episodePanels(entry, row) {
  const panels = await Promise.all([episodePanel(entry, row), ...(row in episodes.rescue ? [rescuePanel(row)] : [])]);
  if (row in episodes.conversation) {
    panels[0].conversation = new ConversationView(await loadPart(episodes.conversation[row]));
    panels[0].conversation.node.style.setProperty("--colour", panels[0].colour);
  }
  return panels;
}

function groupNode([first, rescue]) {
  if (first.conversation) return element("div", "conversed", first.figure, first.conversation.node, rescue?.figure ?? "");
  return rescue ? element("div", "rescued", first.figure, rescue.figure) : first.figure;
}

function facts(entry, rows) {
  const list = {
    warnings: warningsOf(rows).map((text) => element("div", "", texts[text])),
    labels: tagsOf(entry).map((tag) => element("span", "tag", labelText(tag))),
    source: [data.sources[entries.source[entry]]],
    seed: rows.slice(0, 1).map((row) => String(episodes.seed[row])),
  };
  return Object.entries(list)
    .filter(([, content]) => content.length)
    .flatMap(([name, content]) => [element("dt", "", name), element("dd", "", ...content)]);
}

const dialog = document.getElementById("detail");
let player;
let latestOpening = 0;

async function openDetail(entry, number) {
  const opening = ++latestOpening;
  const rows = trialOf(entry, number);
  const groups = await Promise.all([
    ...proofsOf(rows).map(async (proof) => [await proofPanel(proof)]),
    ...rows.map((row) => episodePanels(entry, row)),
  ]);
  if (opening !== latestOpening) return;

  const chooser = dialog.querySelector(".episode");
  const numbers = distinct(episodesOf(entry).map((row) => episodes.number[row])).sort((a, b) => a - b);
  chooser.replaceChildren(...numbers.map((n) => new Option(n, n, false, n === episodes.number[rows[0]])));
  chooser.parentElement.hidden = numbers.length < 2;
  chooser.onchange = () => openDetail(entry, Number(chooser.value));
  dialog.querySelector("h3").textContent = entries.name[entry];
  // A conversation takes a whole row, so those come first.
  const byWidth = groups.toSorted(([a], [b]) => !a.conversation - !b.conversation);
  dialog.querySelector(".panels").replaceChildren(...byWidth.map(groupNode));
  dialog.querySelector(".facts").replaceChildren(...facts(entry, rows));

  player?.pause();
  const controls = dialog.querySelector(".controls");
  const drawn = groups.flat().filter(({ drawing }) => drawing);
  controls.hidden = true;
  player = drawn.length ? new Player(controls, drawn) : null;
  if (dialog.open) return;
  dialog.showModal();
  controls.querySelector(".play").focus();
}

dialog.querySelector(".close").onclick = () => dialog.close();
dialog.onclose = () => player?.pause();
