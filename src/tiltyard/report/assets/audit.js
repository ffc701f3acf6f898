// An audit's page: a table of tasks, and a dialog that plays a task's shortcuts beside its proof.

const PAGE_SIZE = 25;

const tasks = await unpack(document.getElementById("table-data").textContent);
const [form, dialog, previous, next] = ["filters", "detail", "previous", "next"].map((id) => document.getElementById(id));
const colour = getComputedStyle(document.documentElement).getPropertyValue("--colour-1");

const labelsOf = (task) => Object.entries(task.labels).map((pair) => pair.join("="));
const lines = (texts) => texts.map((text) => element("div", "", text));
const verdictBadge = (kind) => element("span", `verdict ${kind}`, kind);

async function drawThumbnail(canvas, panels) {
  const [proof, shortcut] = await Promise.all(panels.map(({ drawing }) => loadDrawing(drawing)));
  const picture = new Picture(canvas, proof, 104);
  picture.scenery();
  picture.path(shortcut, colour);
  picture.path(proof, PROOF_COLOUR, { dashed: true });
  picture.figures(0);
}

function tableRow(task) {
  const canvas = task.panels[1]?.drawing ? element("canvas") : "";
  if (canvas) drawThumbnail(canvas, task.panels.slice(0, 2));
  const row = element(
    "tr",
    "",
    element("td", "thumbnail", canvas),
    element("td", "task", element("button", "name", task.task), verdictBadge(task.verdict)),
    element("td", "found", ...lines(task.findings)),
    element("td", "", task.needs.join(", ")),
    element("td", "", task.touched.join(", ")),
  );
  row.onclick = () => openDetail(task);
  return row;
}

function showPage(start) {
  const words = form.search.value.toLowerCase().split(/\s+/);
  const matches = tasks.filter((task) => {
    const text = [task.task, task.verdict, ...task.findings, ...labelsOf(task)].join(" ").toLowerCase();
    return words.every((word) => text.includes(word)) && (!form.flag.value || task.flags.includes(form.flag.value));
  });
  const shown = matches.slice(start, start + PAGE_SIZE);
  document.querySelector("#task-table tbody").replaceChildren(...shown.map(tableRow));
  const range = `${start + 1} to ${start + shown.length} of ${matches.length.toLocaleString("en")}`;
  document.getElementById("matches").textContent = shown.length ? range : "No task matches.";
  Object.assign(previous, { disabled: start === 0, onclick: () => showPage(start - PAGE_SIZE) });
  Object.assign(next, { disabled: start + PAGE_SIZE >= matches.length, onclick: () => showPage(start + PAGE_SIZE) });
}

function facts(task) {
  const list = {
    findings: lines(task.findings),
    ...Object.fromEntries(
      task.without.map(({ what, verdict, reason }) => [`without ${what}`, [verdictBadge(verdict), element("small", "", reason)]]),
    ),
    "the proof touches": task.touched.map((thing) => element("span", "tag", thing)),
    labels: labelsOf(task).map((text) => element("span", "tag", text)),
    seed: [String(task.seed)],
  };
  return Object.entries(list)
    .filter(([, content]) => content.length)
    .flatMap(([name, content]) => [element("dt", "", name), element("dd", "", ...content)]);
}

async function panel({ title, note, drawing }, index) {
  const canvas = element("canvas");
  const figure = element("figure", "", canvas, element("figcaption", "", element("strong", "", title), element("small", "", note)));
  return { figure, canvas, drawing: await loadDrawing(drawing), colour: index ? colour : PROOF_COLOUR };
}

let player;

async function openDetail(task) {
  const panels = await Promise.all(task.panels.filter(({ drawing }) => drawing).map(panel));
  dialog.querySelector("h3").textContent = task.task;
  dialog.querySelector(".panels").replaceChildren(...panels.map(({ figure }) => figure));
  dialog.querySelector(".facts").replaceChildren(...facts(task));
  player?.pause();
  const controls = dialog.querySelector(".controls");
  controls.hidden = true;
  player = panels.length ? new Player(controls, panels) : null;
  if (!dialog.open) dialog.showModal();
  controls.querySelector(".play").focus();
}

dialog.querySelector(".close").onclick = () => dialog.close();
dialog.onclose = () => player?.pause();
form.oninput = () => showPage(0);
form.onsubmit = (event) => event.preventDefault();
for (const link of document.querySelectorAll("[data-flag]")) {
  link.onclick = () => {
    form.flag.value = link.dataset.flag;
    showPage(0);
  };
}
showPage(0);
