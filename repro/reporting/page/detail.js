// One scenario's details, in a dialog.

const detail = document.getElementById("detail");
let detailShown = null;

function renderDetail() {
  const scenario = BY_ID.get(setting("s"));
  const shown = scenario ? `${scenario.id} ${setting("on")}` : null;
  if (shown === detailShown && detail.open === Boolean(scenario)) return;
  detailShown = shown;
  detail.close();
  if (!scenario) return;
  const close = element("button", { type: "button", onclick: closeDetail }, "Close");
  const script = scriptOf(scenario, setting("on"));
  const copier = copyButton("Copy the script", () => script.at(-1).textContent);
  detail.replaceChildren(
    element("div", { className: "bar" }, element("code", {}, scenario.id), copier, close),
    element(
      "div",
      { className: "body" },
      element("h2", { id: "detail-title" }, scenario.title),
      scenario.explanation.split(/\n\n+/).map((text) => text && element("p", {}, text)),
      factsOf(scenario),
      historyOf(scenario, setting("on")),
      script,
    ),
  );
  detail.showModal();
  detail.scrollTop = 0;
}

const closeDetail = () => go({ s: "", on: "" });

function factsOf(scenario) {
  const facts = [
    ["Workaround", scenario.workaround],
    ...scenario.links.map(([kind, url]) => [kind, link(url)]),
    ["Issue", scenario.unreported && "none found"],
    ...scenario.claims.map(([kind, text]) => [kind, element("code", {}, text)]),
    ["Effect", scenario.effect],
    ["APIs", scenario.apis.length && element("code", {}, scenario.apis.join(", "))],
  ].filter(([, value]) => value);
  return element("dl", {}, facts.map(([name, value]) => [element("dt", {}, name), element("dd", {}, value)]));
}

/** Neighbouring releases with the same message share a line, and so do variants that are alike. */
function historyOf(scenario, current) {
  const readingsOf = (variant) => scenario.stateOn.map((state) => scenario.states[state][variant]);
  const alike = grouped(scenario.variants.keys(), (variant) => JSON.stringify(readingsOf(variant)));
  return alike.map((variants) => {
    const runs = [];
    readingsOf(variants[0]).forEach((reading, index) => {
      const [run, release] = [runs.at(-1), DATA.releases[index]];
      const adjacent = run && DATA.timeline[DATA.timeline.indexOf(release) - 1] === run.releases.at(-1);
      if (adjacent && JSON.stringify(run.reading) === JSON.stringify(reading)) run.releases.push(release);
      else runs.push({ reading, releases: [release] });
    });
    const lines = runs.map(({ reading, releases }) => {
      const line = readingLine([...new Set([releases[0], releases.at(-1)])].join(" – "), reading);
      line.classList.toggle("current", releases.includes(current));
      return line;
    });
    const names = variants.map((variant) => scenario.variants[variant]).join("; ");
    return [element("h3", {}, "Measured ", names && element("code", {}, names)), element("div", {}, lines)];
  });
}

function scriptOf(scenario, release) {
  const readings = stateOn(scenario, release) ?? [];
  const failing = readings.findIndex((reading) => reading.failed);
  const first = failing < 0 || readings[scenario.telling].failed ? scenario.telling : failing;
  const code = element("pre", { tabIndex: 0 }, scenario.scripts[first]);
  const options = scenario.variants.map((name, i) => element("option", { selected: i === first }, name));
  const chooser = element("select", { ariaLabel: "Variant" }, options);
  chooser.onchange = () => (code.textContent = scenario.scripts[chooser.selectedIndex]);
  const heading = element("h3", {}, "Script");
  return [element("div", { className: "toolbar" }, heading, options.length > 1 && chooser), code];
}

detail.addEventListener("click", (event) => {
  if (event.target === detail && event.clientX < detail.getBoundingClientRect().left) closeDetail();
});
detail.addEventListener("close", () => !detail.open && detailShown && closeDetail());
