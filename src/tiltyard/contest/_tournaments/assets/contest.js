// A contest's page: one individual's opponents, and the replays.

const { names, rivals, replays } = await unpack(document.getElementById("contest-data").textContent);

const spell = (number) => number.toFixed(2).replace(/^-(?=.*[1-9])/, "−").replace("-", "");
const figureCell = (text) => element("td", "number", text);

function showRivals(place) {
  const rows = rivals[place].map(([other, wins, draws, losses, lead, match]) =>
    element(
      "tr", "",
      element("td", "place", other + 1),
      element("th", "", names[other]),
      ...[wins, draws, losses, spell(lead)].map(figureCell),
      element("td", "number", element("code", "", match)),
    ),
  );
  document.querySelector("#rivals tbody").replaceChildren(...rows);
}

const chooser = document.getElementById("rival");
if (chooser) {
  chooser.append(...names.map((name, place) => new Option(`${place + 1}  ${name}`, place)));
  chooser.onchange = () => showRivals(chooser.value);
  showRivals(0);
  document.addEventListener("click", ({ target }) => {
    const link = target.closest("a.who");
    if (link) showRivals((chooser.value = link.dataset.place));
  });
}

const dialog = document.getElementById("detail");
let player;

function termsTable({ teams, terms }) {
  const heads = teams.map((team, seat) => element("th", "number", element("span", `agent colour-${seat % 6}`, team)));
  const rows = terms.map(([term, values]) =>
    element("tr", "", element("th", "", term), ...values.map(spell).map(figureCell)),
  );
  return [element("thead", "", element("tr", "", element("th", "", "Term"), ...heads)), element("tbody", "", ...rows)];
}

function openReplay(replay, drawing) {
  dialog.querySelector("h3").textContent = replay.title;
  dialog.querySelector("table").replaceChildren(...termsTable(replay));
  dialog.querySelector(".command").textContent = replay.command;
  player = new Player(dialog.querySelector(".controls"), [{ canvas: dialog.querySelector("canvas"), drawing }]);
  dialog.showModal();
  dialog.querySelector(".play").focus();
  player.play();
}

dialog.querySelector(".close").onclick = () => dialog.close();
dialog.onclose = () => player.pause();

for (const [index, card] of document.querySelectorAll(".card").entries()) {
  const drawing = await loadDrawing(replays[index].drawing);
  const picture = new Picture(card.querySelector("canvas"), drawing, 240);
  picture.scenery();
  for (const figure of drawing.figures) {
    if (figure.isPlayer && figure.trail) picture.trail(figure, figure.trail.slice(0, 7), Infinity, 0.4);
  }
  picture.figures(drawing.frames - 1);
  // The player gives its players one colour, and leaves other figures their own.
  for (const figure of drawing.figures) figure.isPlayer = false;
  card.onclick = () => openReplay(replays[index], drawing);
  card.disabled = false;
}
