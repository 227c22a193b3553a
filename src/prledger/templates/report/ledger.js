// The search of the ledger, and the dialog that explains a number.
const [search, rows, count, more, detail] = ["search", "rows", "count", "more", "detail"].map(id => document.getElementById(id));
const ledger = JSON.parse(document.getElementById("numbers").textContent);
const checked = {
  "independent": "The audit recomputes it from the predictions, without prledger's metrics code.",
  "re-derived": "The audit derives it again with prledger's own code; this is not independent.",
  "source": "The audit checks it against the source data, where that data is at hand.",
  "script": "It was produced by the authors' script, and the audit does not recompute it.",
};
const synonyms = [
  [/precision|ppv/, "PPV precision positive predictive value"],
  [/recall/, "sensitivity recall TPR"],
  [/specificity/, "TNR"],
  [/npv/, "NPV negative predictive value"],
  [/auroc/, "AUC C statistic index"],
  [/^ap(_|$)/, "AUPRC"],
  [/n_positive/, "events positives"],
];
const byId = new Map(ledger.numbers.map(([id, display, value, meaning, source, check, measure, set, part, whole]) =>
  [id, { id, display, value, meaning, source, check, measure, set, part, whole }]));
const estimates = [];
for (const entry of byId.values()) {
  if (["low", "high"].includes(entry.part) && byId.has(entry.whole)) byId.get(entry.whole)[entry.part] = entry;
  else estimates.push(entry);
}

// Words match from their start, whatever their case, accents and punctuation.
const words = text => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase().match(/\d+\.\d*|[\p{L}\p{N}]+/gu) ?? [];
function wordsOf(entry) {
  const own = [entry, entry.low, entry.high].flatMap(one => one ? [one.id, one.display, one.value] : []);
  const others = synonyms.filter(([measure]) => measure.test(entry.measure)).map(([, names]) => names);
  return ` ${words([...own, entry.meaning, ledger.titles[entry.set], ...others].join(" ")).join(" ")} `;
}
function matching(query) {
  const asked = words(query);
  if (!asked.length) return estimates;
  const hits = estimates.filter(entry => asked.every(word => (entry.words ??= wordsOf(entry)).includes(` ${word}`)));
  const rank = entry => (entry.id === query.trim()) + asked.every(word => entry.words.includes(` ${word} `));
  return hits.sort((one, other) => rank(other) - rank(one));
}
function number(entry) {
  const span = make("span", { className: "number", textContent: entry.display.replace(/^-/, "−") });
  span.dataset.id = entry.id;
  return span;
}
function list(most = 20) {
  const hits = matching(search.value);
  rows.replaceChildren();
  for (const entry of hits.slice(0, most)) {
    const row = rows.insertRow(), value = [number(entry)];
    if (entry.low && entry.high) {
      value.push(" ", make("span", { className: "interval" }));
      value.at(-1).append("(", number(entry.low), " to ", number(entry.high), ")");
    }
    for (const content of [[entry.id], value, [entry.meaning]]) row.insertCell().append(...content);
  }
  setTabStop(rows, rows.querySelector(".number"));
  more.hidden = hits.length <= most;
  count.textContent = `Showing ${rows.rows.length} of ${hits.length} matches. Arrow keys move between them.`
    + (ledger.total > byId.size ? ` Only the numbers on this page are searched; numbers.json has all ${ledger.total}.` : "");
}
function explain(target) {
  const entry = byId.get(target.dataset.id);
  if (!entry) return;
  focusNumber(target); // so that closing the dialog returns the focus to it
  const facts = [entry.id, entry.display, entry.value, entry.meaning, entry.source, checked[entry.check]];
  detail.querySelectorAll("dd").forEach((field, index) => { field.textContent = facts[index]; });
  detail.showModal();
}

document.addEventListener("click", event => { if (getSelection().isCollapsed) explain(event.target); });
detail.addEventListener("pointerdown", ({ clientX: x, clientY: y }) => {
  const box = detail.getBoundingClientRect();
  if (x < box.left || x > box.right || y < box.top || y > box.bottom) detail.close();
});
document.addEventListener("keydown", event => {
  if (!["Enter", " "].includes(event.key) || !event.target.matches(".number")) return;
  event.preventDefault();
  explain(event.target);
});
more.addEventListener("click", () => list(rows.rows.length + 100));

// The query is kept with the page's place in the history, so that Back brings both box and list.
const remember = () => history.replaceState(search.value, "");
search.addEventListener("input", () => { remember(); list(); });
addEventListener("hashchange", remember);
search.value = history.state ?? "";
list();
