// The task table: filters, sorting and pages.

const PAGE_ROWS = 20;
const MAX_CHOICES = 500; // in a menu; the search box reaches the rest
const AGREEMENTS = ["all fail", "all pass"]; // by the codes of _agents.py

const form = document.getElementById("filters");
const fields = form.elements;
const table = document.getElementById("task-table");
const byText = new Intl.Collator("en", { numeric: true }).compare;

const everyEntry = entries.name.map((_, entry) => entry);
const hasPicture = everyEntry.map((entry) => episodesOf(entry).some(isDrawn));
let ordered = everyEntry.toSorted((a, b) => hasPicture[b] - hasPicture[a]);
let matching = [];
let page = 0;

function fillMenu(menu, choices) {
  const options = choices.slice(0, MAX_CHOICES).map(([value, text]) => new Option(text, value));
  menu.replaceChildren(menu.options[0], ...options);
  menu.value = "";
}

function fillValues() {
  const name = labelNames[fields.label.value];
  const values = data.pairs.flatMap(([label, value], tag) => (label === name ? [[tag, value]] : []));
  fillMenu(fields.value, values.sort((a, b) => a[1] - b[1] || byText(a[1], b[1])));
  fields.value.disabled = name === undefined;
}

// Select a code that the menu may have had no room for.
function choose(menu, code, text) {
  menu.value = code;
  if (menu.selectedIndex < 0) menu.add(new Option(text, code, false, true));
}

// Each word must occur in the name, a label, a reason, a warning, an ending or an error.
function wordTest(word) {
  const has = (text) => text.toLowerCase().includes(word);
  const inTag = data.pairs.map((_, tag) => has(labelText(tag)));
  const inText = texts.map(has);
  return (entry) => {
    if (has(entries.name[entry]) || tagsOf(entry).some((tag) => inTag[tag])) return true;
    return episodesOf(entry).some((row) => {
      const proof = episodes.proof[row];
      const warned = proofs.warnings[proof]?.some((text) => inText[text]);
      return warned || inText[proofs.reason[proof]] || inText[episodes.error[row]] || inText[failureOf(row)?.text];
    });
  };
}

function passRate(entry, agent) {
  const rows = episodesOf(entry).filter((row) => episodes.agent[row] === agent);
  const results = rows.map((row) => episodes.result[row]).filter((result) => result >= 0);
  return results.length ? results.reduce((a, b) => a + b) / results.length : -1;
}

const agreementOf = (entry) => AGREEMENTS[entries.agreement[entry]];
const ACROSS_AGENTS = {
  split: (entry) => distinct(data.agents.map((_, a) => passRate(entry, a)).filter((rate) => rate >= 0)).length > 1,
  alike: agreementOf,
  allPass: (entry) => agreementOf(entry) === "all pass",
  allFail: (entry) => agreementOf(entry) === "all fail",
};

function activeTests() {
  const chosen = (name) => (fields[name].value === "" ? null : Number(fields[name].value));
  const [verdict, agent, source, label, value] = ["verdict", "agent", "source", "label", "value"].map(chosen);
  const across = ACROSS_AGENTS[fields.result.value];
  const [needsRescue, cause] = [fields.result.value === "explained", causes[fields.ending.value]];
  const result = across ? null : needsRescue ? 0 : chosen("result");
  const isWanted = (row) =>
    (agent === null || episodes.agent[row] === agent) &&
    (!needsRescue || row in episodes.rescue) &&
    (cause === undefined || failureOf(row)?.cause === cause) &&
    (result === null || (result < 0 ? row in episodes.error : episodes.result[row] === result));

  const tests = [];
  if (verdict !== null) tests.push((entry) => entries.standing[entry] === verdict);
  if (source !== null) tests.push((entry) => entries.source[entry] === source);
  if (value !== null) tests.push((entry) => tagsOf(entry).includes(value));
  else if (label !== null) {
    tests.push((entry) => tagsOf(entry).some((tag) => data.pairs[tag][0] === labelNames[label]));
  }
  if (across) tests.push(across);
  if (result !== null || agent !== null || cause !== undefined) tests.push((entry) => episodesOf(entry).some(isWanted));
  const words = fields.search.value.toLowerCase().split(/\s+/).filter(Boolean);
  return [...tests, ...words.map(wordTest)];
}

function applyFilters() {
  const tests = activeTests();
  matching = ordered.filter((entry) => tests.every((test) => test(entry)));
  showPage(0);
}

function sortBy(button) {
  const header = button.parentElement;
  const sign = header.ariaSort === "ascending" ? -1 : 1;
  for (const other of table.tHead.rows[0].cells) other.ariaSort = null;
  header.ariaSort = sign > 0 ? "ascending" : "descending";
  const column = button.dataset.sort;
  if (column === "name") {
    ordered = ordered.toSorted((a, b) => sign * byText(entries.name[a], entries.name[b]));
  } else {
    const keys =
      column === "verdict" ? entries.standing : everyEntry.map((e) => passRate(e, Number(column)));
    ordered = ordered.toSorted((a, b) => sign * (keys[a] - keys[b]));
  }
  applyFilters();
}

function resultCell(rows) {
  if (rows.length === 0) return element("td", "quiet", "not played");
  if (rows.length === 1) {
    const result = RESULTS[episodes.result[rows[0]]];
    const badge = element("span", `result ${result}`, result);
    const notes = outcomeNotes(rows[0]).map((note) => element("small", "", note));
    return element("td", "outcome", badge, ...notes);
  }
  const [passes, losses] = [1, 0].map(
    (result) => rows.filter((row) => episodes.result[row] === result).length,
  );
  const errors = rows.filter((row) => row in episodes.error).length;
  const kind = passes && losses ? "partly" : passes ? "passed" : losses ? "failed" : "unplayed";
  const text = kind === "unplayed" ? kind : `${passes} of ${passes + losses}`;
  const note = element("small", "", errors ? counted(errors, "error") : "");
  return element("td", "outcome", element("span", `result ${kind}`, text), note);
}

function taskRow(entry) {
  const rows = episodesOf(entry);
  const picture = element("td", "thumbnail");
  if (hasPicture[entry]) drawThumbnail(picture.appendChild(element("canvas")), entry);
  const name = element("button", "name", entries.name[entry]);
  const labels = element("small", "clamped", tagsOf(entry).map(labelText).join(" · "));
  const verdict = element("td", "why", verdictBadge(entries.standing[entry]));
  if (agreementOf(entry)) {
    const mark = verdict.appendChild(element("span", "tag alike", agreementOf(entry)));
    mark.title = "This task tells no agents apart.";
  }
  if (rows.length) {
    const reason = texts[proofs.reason[episodes.proof[trialOf(entry)[0]]]];
    verdict.append(element("small", "clamped", reason));
  }
  const warnings = warningsOf(rows);
  if (warnings.length) {
    const summary = `${counted(warnings.length, "warning")}: ${texts[warnings[0]]}`;
    verdict.append(element("small", "clamped warning", summary));
  }
  const results = data.agents.map((_, a) => resultCell(rows.filter((r) => episodes.agent[r] === a)));
  const row = element("tr", "", picture, element("td", "task", name, labels), verdict, ...results);
  // A drag that selects text is not a click.
  row.onclick = () => getSelection().isCollapsed && openDetail(entry);
  return row;
}

function showPage(number) {
  page = number;
  const start = page * PAGE_ROWS;
  const shown = matching.slice(start, start + PAGE_ROWS);
  table.tBodies[0].replaceChildren(...shown.map(taskRow));
  const range = [start + 1, start + shown.length].map((n) => n.toLocaleString("en")).join("–");
  const whole = matching.length < everyEntry.length ? `, out of ${everyEntry.length.toLocaleString("en")}` : "";
  document.getElementById("matches").textContent = shown.length
    ? `${range} of ${counted(matching.length, "task")}${whole}`
    : "No task matches.";
  document.getElementById("previous").disabled = page === 0;
  document.getElementById("next").disabled = start + PAGE_ROWS >= matching.length;
}

function showTasksWith({ source, label, value, result, ending }) {
  form.reset();
  fields.result.value = result ?? "";
  if (ending !== undefined) choose(fields.ending, causes.indexOf(ending), ending);
  if (source !== undefined) choose(fields.source, data.sources.indexOf(source), source);
  if (label !== undefined) choose(fields.label, labelNames.indexOf(label), label);
  fillValues();
  const tag = data.pairs.findIndex((pair) => pair[0] === label && pair[1] === value);
  if (tag >= 0) choose(fields.value, tag, value);
  applyFilters();
}

const labelNames = distinct(data.pairs.map(([name]) => name)).sort(byText);
const causes = distinct(episodes.ending.map((_, row) => failureOf(row)?.cause)).filter(Boolean).sort(byText);
const standings = distinct(entries.standing).sort().map((code) => [code, verdictBadge(code).textContent]);
fillMenu(fields.verdict, standings);
for (const [name, texts] of Object.entries({ ending: causes, agent: data.agents, source: data.sources, label: labelNames })) {
  fillMenu(fields[name], [...texts.entries()]);
  fields[name].parentElement.hidden = texts.length < (name === "label" ? 1 : 2);
}
fields.value.parentElement.hidden = labelNames.length === 0;

form.onsubmit = (event) => event.preventDefault();
form.oninput = (event) => {
  if (event.target === fields.label) fillValues();
  applyFilters();
};
document.getElementById("clear").onclick = () => showTasksWith({});
document.getElementById("previous").onclick = () => showPage(page - 1);
document.getElementById("next").onclick = () => showPage(page + 1);
for (const button of table.tHead.querySelectorAll("button")) button.onclick = () => sortBy(button);
for (const link of document.querySelectorAll("a.value")) link.onclick = () => showTasksWith(link.dataset);
window.onbeforeprint = () => document.querySelectorAll("details").forEach((part) => (part.open = true));
showTasksWith({});
