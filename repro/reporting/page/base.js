// The data, the state that the address holds, and the pieces that the views share.
"use strict";

const DATA = JSON.parse(document.getElementById("data").textContent);
const BY_ID = new Map(DATA.scenarios.map((scenario) => [scenario.id, scenario]));
const FILTERS = ["q", "api", "topic", "kind", "fails"];

const address = () => new URLSearchParams(location.hash.slice(1));
const setting = (key) => address().get(key) ?? "";

/** Change the address, and with it the page. With `push`, Back undoes it. */
function go(settings, { push = false } = {}) {
  const next = address();
  for (const [key, value] of Object.entries(settings)) {
    if (value) next.set(key, value);
    else next.delete(key);
  }
  history[push ? "pushState" : "replaceState"](null, "", `#${next}`);
  render();
}

/** Strings among the children become text nodes: nothing here is ever read as markup. */
function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.flat(Infinity).filter(Boolean));
  return made;
}

const plural = (number, noun) => `${number} ${noun}${number === 1 ? "" : "s"}`;
const link = (url) => element("a", { href: url, rel: "noreferrer" }, url.replace(/^https?:\/\//, ""));
const stateIndex = (scenario, release) => scenario.stateOn[DATA.releases.indexOf(release)];
const stateOn = (scenario, release) => scenario.states[stateIndex(scenario, release)];

function grouped(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(item);
  }
  return [...groups.values()];
}

function readingLine(where, reading, { warnings = true } = {}) {
  const className = `mark ${reading.label.replace(" ", "-")}`;
  return element(
    "div",
    { className: "reading" },
    element("span", { className, ariaHidden: "true" }, DATA.marks[reading.label]),
    element("b", {}, where),
    element(
      "div",
      {},
      reading.label,
      DATA.texts[reading.message] && element("code", {}, DATA.texts[reading.message]),
      warnings && reading.warnings.map((n) => element("code", { className: "quiet" }, DATA.texts[n])),
    ),
  );
}

function copyButton(label, textOf) {
  const button = element("button", { type: "button", className: "primary", ariaLive: "polite" }, label);
  button.onclick = async () => {
    button.textContent = (await copy(textOf(), button)) ? "Copied" : "Copy it by hand";
    setTimeout(() => (button.textContent = label), 2000);
  };
  return button;
}

async function copy(text, button) {
  try {
    await navigator.clipboard.writeText(text);
    return true;
  } catch {
    // Plain http has no navigator.clipboard.
    const area = element("textarea", { value: text });
    button.after(area);
    area.select();
    const copied = document.execCommand("copy");
    area.remove();
    button.focus();
    return copied;
  }
}

const wordsOf = (text) => text.toLowerCase().match(/[\p{L}_]+/gu) ?? [];

function phrasesOf(text) {
  const words = wordsOf(text.replace(/\b0x[0-9a-f.]+/g, ""));
  const size = DATA.search.phraseWords;
  return new Set(words.slice(size - 1).map((_, i) => words.slice(i, i + size).join(" ")));
}

function searchIndex(scenario) {
  const readings = scenario.states.flat();
  const numbers = readings.flatMap((r) => (r.failed ? [r.message, ...r.warnings] : r.warnings));
  const messages = [...new Set(numbers)].map((number) => DATA.texts[number]);
  const about = ["id", "title", "effect", "apis", "links", "claims"].map((key) => scenario[key]);
  return {
    text: [...about, ...messages].join(" ").toLowerCase(),
    messages: messages.map(phrasesOf).filter((phrases) => phrases.size),
    fragments: scenario.fragments.map(phrasesOf).filter((phrases) => phrases.size),
  };
}

/** Every typed word is somewhere in it, or the text is one of its errors, give or take details. */
function searchFor(text) {
  const typed = text.toLowerCase().split(/\s+/).filter(Boolean);
  const pasted = phrasesOf(text);
  const shared = (phrases) => [...phrases].filter((phrase) => pasted.has(phrase)).length;
  const alike = (phrases) => shared(phrases) / Math.min(phrases.size, pasted.size);
  return (scenario) => {
    if (!typed.length) return true;
    const index = (scenario.index ??= searchIndex(scenario));
    return (
      typed.every((word) => index.text.includes(word)) ||
      index.fragments.some((phrases) => shared(phrases) === phrases.size) ||
      index.messages.some((phrases) => alike(phrases) >= DATA.search.shared)
    );
  };
}

function filtered() {
  const [text, api, topic, kind] = FILTERS.map(setting);
  return DATA.scenarios
    .filter((scenario) => !api || scenario.apis.includes(api))
    .filter((scenario) => !topic || scenario.id.startsWith(`${topic}/`))
    .filter((scenario) => !kind || scenario.kinds.includes(kind))
    .filter(searchFor(text));
}

const noRecord = (release) =>
  `This report has no record of torch ${release}. Choose another release, or measure that one ` +
  "with hookrepro run --record and write the report again.";
