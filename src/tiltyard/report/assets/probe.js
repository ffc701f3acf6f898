// A probe's page: each pair on one clock, at rest on its last frame.

const pairs = await unpack(document.getElementById("pair-data").textContent);
const style = getComputedStyle(document.documentElement);
const colours = ["--colour-1", "--colour-0"].map((name) => style.getPropertyValue(name));

for (const [index, section] of document.querySelectorAll(".pair").entries()) {
  const controls = section.querySelector(".controls");
  controls.hidden = pairs[index].includes(null);
  if (controls.hidden) continue;
  const drawings = await Promise.all(pairs[index].map(loadDrawing));
  const canvases = section.querySelectorAll("canvas");
  const panels = drawings.map((drawing, side) => ({ drawing, canvas: canvases[side], colour: colours[side] }));
  const player = new Player(controls, panels);
  player.show(player.last);
}
