// Ties the controls to the address, and the address to the views.

const CONTROLS = [...document.querySelectorAll("[data-key]")];

function render() {
  const view = setting("view") === "compare" ? "compare" : "";
  for (const part of document.querySelectorAll("[data-only]")) part.hidden = part.dataset.only !== view;
  for (const button of document.querySelectorAll("[data-view]")) {
    button.setAttribute("aria-pressed", button.dataset.view === view);
  }
  for (const control of CONTROLS) {
    const value = comparedReleases()[control.dataset.key] ?? setting(control.dataset.key);
    if (control.value !== value) control.value = value;
  }
  const lost = setting("s") && !BY_ID.has(setting("s")) ? ` There is no scenario ${setting("s")} here.` : "";
  document.getElementById("count").textContent = (view ? renderComparison() : renderGrid()) + lost;
  document.getElementById("clear").hidden = !FILTERS.some(setting);
  renderDetail();
}

for (const control of CONTROLS) {
  control.addEventListener("input", () => go({ [control.dataset.key]: control.value }));
}
for (const button of document.querySelectorAll("[data-view]")) {
  // Both releases go into the address, which then means the same after more are recorded.
  const { view } = button.dataset;
  const releases = () => (view ? { ...comparedReleases(), fails: "" } : {});
  button.addEventListener("click", () => go({ view, ...releases() }, { push: true }));
}
document.getElementById("clear").addEventListener("click", () => {
  go(Object.fromEntries(FILTERS.map((key) => [key, ""])));
  document.getElementById("q").focus();
});
document.addEventListener("keydown", (event) => {
  if (event.key === "/" && !detail.open && !event.target.matches("input")) {
    event.preventDefault();
    document.getElementById("q").focus();
  }
});
window.addEventListener("hashchange", render);
render();
