// A probe's page: each pair on one clock, at rest on its last frame.

const pairs = await unpack(document.getElementById("pair-data").textContent);
const style = getComputedStyle(document.documentElement);
const colours = ["--colour-1", "--colour-0"].map((name) => style.getPropertyValue(name));

async function pairPanel([scenery, motion, said], figure, colour) {
  const panel = { drawing: await loadDrawing([scenery, motion]), canvas: figure.querySelector("canvas"), colour };
  if (said === undefined) return panel;
  const conversation = new ConversationView(await loadPart(said));
  conversation.node.style.setProperty("--colour", colour);
  const row = element("div", "conversed");
  figure.replaceWith(row);
  row.append(figure, conversation.node);
  return { ...panel, conversation };
}

for (const [index, section] of document.querySelectorAll(".pair").entries()) {
  const controls = section.querySelector(".controls");
  controls.hidden = pairs[index].includes(null);
  if (controls.hidden) continue;
  const figures = section.querySelectorAll("figure");
  const panels = await Promise.all(pairs[index].map((codes, side) => pairPanel(codes, figures[side], colours[side])));
  const player = new Player(controls, panels);
  player.show(player.last);
}
