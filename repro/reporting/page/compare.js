// Two releases compared. What counts as a change was decided when the page was written.

const comparison = document.getElementById("comparison");
let comparisonShown = null;

const comparedReleases = () => ({
  from: setting("from") || (DATA.releases.at(-2) ?? DATA.releases[0]),
  to: setting("to") || DATA.releases.at(-1),
});

/** Returns the sentence for the status line. */
function renderComparison() {
  const { from, to } = comparedReleases();
  const missing = [from, to].find((release) => !DATA.releases.includes(release));
  const scenarios = missing ? [] : filtered();
  const pair = (scenario) => `${stateIndex(scenario, from)},${stateIndex(scenario, to)}`;
  const gaps = scenarios.filter((scenario) => scenario.gaps.includes(pair(scenario)));
  const changes = scenarios
    .map((scenario) => ({ scenario, ...scenario.changes[pair(scenario)] }))
    .filter((change) => change.kind)
    .sort((one, other) => one.rank - other.rank);
  // Left alone while details open and close, so that the focus has somewhere to return to.
  const shown = JSON.stringify([from, to, FILTERS.map(setting)]);
  if (shown !== comparisonShown) {
    comparisonShown = shown;
    const parts = [
      element("div", { className: "toolbar" }, copyButton("Copy this address", () => location.href)),
      ...DATA.kinds.flatMap(([kind, heading]) => sectionsOf(kind, heading, changes, from, to)),
      gaps.length && section("Not compared", [listCard("Not measured on one side, or both.", gaps)], gaps.length),
    ];
    comparison.replaceChildren(...(missing ? [] : parts.filter(Boolean)));
  }
  if (missing) return noRecord(missing);
  const differ = { 0: "none differs", 1: "1 differs" }[changes.length] ?? `${changes.length} differ`;
  return `${from} → ${to}: ${plural(scenarios.length - gaps.length, "scenario")} compared; ${differ}.`;
}

function sectionsOf(kind, heading, changes, from, to) {
  const own = changes.filter((change) => change.kind === kind && change.alone);
  const cards = own.map((change) => changeCard(change, from, to));
  if (kind === "warning") return [section(heading, sharedCards(changes, (c) => c.warnings))];
  if (kind !== "added" && kind !== "removed") return [section(heading, cards)];
  const apisOf = (change) => change.apis.filter(([how]) => how === kind).map(([, n]) => [n, n]);
  return [section("New, but failing", cards), section(heading, sharedCards(changes, apisOf))];
}

const section = (heading, cards, total = cards.length) =>
  total && element("section", {}, element("h2", {}, `${heading} (${total})`), cards);

/** One card for each API or warning. `pairsOf` gives the numbers of its identity and its text. */
function sharedCards(changes, pairsOf) {
  const seen = changes.flatMap((change) => pairsOf(change).map((pair) => [...pair, change.scenario]));
  return grouped(seen, ([identity]) => identity).map((group) =>
    listCard(element("code", {}, DATA.texts[group[0][1]]), new Set(group.map((each) => each[2]))),
  );
}

function listCard(heading, scenarios) {
  const buttons = [...scenarios].map((scenario) => opener(scenario, element("code", {}, scenario.id)));
  return element("article", {}, element("h3", {}, heading), element("div", { className: "ids" }, buttons));
}

function opener(scenario, label) {
  const onclick = () => go({ s: scenario.id, on: comparedReleases().to }, { push: true });
  return element("button", { type: "button", className: "plain", onclick }, label);
}

function changeCard({ scenario, tag, variants, link: linkNumber }, from, to) {
  const sides = (variant) => [from, to].map((r) => stateOn(scenario, r)[scenario.variants.indexOf(variant)]);
  const alike = grouped(variants, (variant) => sides(variant).map((r) => [r.label, r.message]).join());
  const url = DATA.texts[linkNumber];
  return element(
    "article",
    {},
    element("h3", {}, element("span", { className: "tag" }, tag), opener(scenario, element("code", {}, scenario.id))),
    element("p", {}, `Expected: ${scenario.title}`),
    alike.map((names) =>
      element(
        "div",
        {},
        names.length < scenario.variants.length && element("code", { className: "quiet" }, names.join("; ")),
        sides(names[0]).map((reading, side) => readingLine([from, to][side], reading, { warnings: false })),
      ),
    ),
    scenario.workaround && element("p", {}, element("b", {}, "Workaround: "), scenario.workaround),
    element("p", { className: "quiet" }, url ? link(url) : "No upstream report found."),
  );
}
