// A comparison's page: for each scheme, a map of the encodings that reached each cell.

const { names, maps } = await unpack(document.getElementById("comparison-data").textContent);

// Where the map leaves an axis out, keep for each encoding its highest counts.
function mergeSeeds(first, second) {
  const seeds = { ...first.seeds };
  for (const [encoding, counts] of Object.entries(second.seeds)) {
    seeds[encoding] = counts.map((count, at) => Math.max(count, seeds[encoding]?.[at] ?? 0));
  }
  return { cell: first.cell, seeds, isMerged: true };
}

function showScheme(section, { axes, cells }) {
  const counted = section.querySelector(".counted");
  const colours = Object.fromEntries([...Object.keys(names), "shared"].map((name) => [name, styleColour(name)]));
  const describe = ({ cell, seeds, isMerged }) => {
    const plural = (count) => `${count} seed${count === 1 ? "" : "s"}`;
    const parts = Object.entries(seeds).map(([name, [filled, beaten]]) => `${names[name]} ${plural(filled)} (${beaten} beatable)`);
    return `${describeCell(axes, cell)}${isMerged ? " and the cells behind it, at most" : ""}: ${parts.join(", ")}`;
  };
  const onSelect = (item) => {
    map.mark(item.cell);
    section.querySelector(".readout").textContent = describe(item);
  };
  const map = new HeatMap(section.querySelector(".heat-map"), axes, cells, { merge: mergeSeeds, describe, onSelect });

  const owner = ({ seeds }) => {
    const reachers = Object.keys(seeds).filter((name) => seeds[name][counted.value] > 0);
    return reachers.length > 1 ? "shared" : reachers[0];
  };
  counted.onchange = () => {
    const reached = cells.filter(owner);
    const legend = Object.entries(colours).flatMap(([name, colour]) => {
      const count = reached.filter((item) => owner(item) === name).length;
      const text = `${name in names ? `${names[name]} alone` : "several"}: ${count.toLocaleString("en")}`;
      return count ? [legendEntry({ mark: "square", colour }, text)] : [];
    });
    map.show(reached, (item) => ({ mark: "square", colour: colours[owner(item)] }), legend);
  };
  counted.onchange();
}

for (const [scheme, map] of Object.entries(maps)) showScheme(document.getElementById(scheme), map);
