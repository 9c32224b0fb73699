// The scenario-by-release grid: one tab stop, walked with the arrow keys.

const grid = document.getElementById("grid");
const ROWS = [...grid.querySelectorAll("tr[data-id]")];
const PAGE_ROWS = 10;
let tabStop = null;

/** Returns the sentence for the status line. */
function renderGrid() {
  const release = setting("fails");
  const known = !release || DATA.releases.includes(release);
  const fails = (scenario) => !release || stateOn(scenario, release).some((r) => r.failed);
  const shown = new Set(known ? filtered().filter(fails).map((scenario) => scenario.id) : []);
  for (const row of ROWS) row.hidden = !shown.has(row.dataset.id);
  for (const body of grid.tBodies) body.hidden = !body.querySelector("tr[data-id]:not([hidden])");
  if (!tabStop || tabStop.parentElement.hidden) setTabStop(ROWS.find((row) => !row.hidden)?.cells[0]);
  if (!known) return noRecord(release);
  return shown.size ? `${shown.size} of ${plural(ROWS.length, "scenario")}.` : "No scenario matches.";
}

function setTabStop(cell) {
  tabStop?.removeAttribute("tabindex");
  tabStop = cell;
  if (cell) cell.tabIndex = 0;
}

const cellOf = (event) => event.target.closest("tr[data-id] > *");

function openCell(cell) {
  setTabStop(cell);
  cell.focus({ preventScroll: true }); // where the focus returns to when the details close
  go({ s: cell.parentElement.dataset.id, on: DATA.releases[cell.cellIndex - 1] }, { push: true });
}

function markColumn(event) {
  const column = cellOf(event)?.cellIndex;
  for (const head of grid.tHead.rows[0].cells) {
    head.classList.toggle("current", column > 0 && head.cellIndex === column);
  }
}

grid.addEventListener("click", (event) => cellOf(event) && openCell(cellOf(event)));
grid.addEventListener("mouseover", markColumn);
grid.addEventListener("focusin", markColumn);
grid.addEventListener("keydown", (event) => {
  const cell = cellOf(event);
  if (!cell || event.altKey || event.metaKey) return;
  if (event.key === "Enter" || event.key === " ") {
    event.preventDefault();
    openCell(cell);
    return;
  }
  const step = {
    ArrowUp: [-1, 0],
    ArrowDown: [1, 0],
    ArrowLeft: [0, -1],
    ArrowRight: [0, 1],
    PageUp: [-PAGE_ROWS, 0],
    PageDown: [PAGE_ROWS, 0],
    Home: [event.ctrlKey ? -Infinity : 0, -Infinity],
    End: [event.ctrlKey ? Infinity : 0, Infinity],
  }[event.key];
  if (!step) return;
  event.preventDefault();
  const at = (items, index) => items[Math.max(0, Math.min(items.length - 1, index))];
  const rows = ROWS.filter((row) => !row.hidden);
  const row = at(rows, rows.indexOf(cell.parentElement) + step[0]);
  setTabStop(at(row.cells, cell.cellIndex + step[1]));
  tabStop.focus({ preventScroll: true });
  tabStop.scrollIntoView({ block: "nearest", inline: "nearest" });
});
