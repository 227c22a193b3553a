// Each table, paragraph or caption is one tab stop, and the arrow keys move among its numbers.
const NUMBER_GROUPS = ".scroll, #rows, p, figcaption, summary, h1, h2";

// Make `number` the only tab stop of `group`.
function setTabStop(group, number) {
  group.querySelector(".number[tabindex='0']")?.setAttribute("tabindex", -1);
  if (number) Object.assign(number, { tabIndex: 0, role: "button", ariaHasPopup: "dialog" });
}

function focusNumber(number) {
  setTabStop(number.closest(NUMBER_GROUPS), number);
  number.focus({ preventScroll: true });
  number.scrollIntoView({ block: "nearest", inline: "nearest" });
}

// Return the first number of the nearest cell above (`step` -1) or below (1) that has any.
function findInColumn(cell, step) {
  const tableRows = cell.closest("table").rows;
  for (let index = cell.parentNode.rowIndex + step; tableRows[index]; index += step) {
    const number = tableRows[index].cells[cell.cellIndex]?.querySelector(".number");
    if (number) return number;
  }
  return null;
}

for (const group of all(NUMBER_GROUPS)) setTabStop(group, group.querySelector(".number"));
document.addEventListener("keydown", event => {
  const { target, key } = event;
  if (!target.matches(".number") || event.altKey || event.ctrlKey || event.metaKey || event.shiftKey) return;
  const step = { ArrowLeft: -1, ArrowUp: -1, ArrowRight: 1, ArrowDown: 1 }[key];
  const numbers = all(".number", target.closest(NUMBER_GROUPS)), cell = target.closest(".scroll :is(td, th)");
  let next;
  if (cell && ["ArrowUp", "ArrowDown"].includes(key)) next = findInColumn(cell, step);
  else if (step) next = numbers[numbers.indexOf(target) + step];
  else if (["Home", "End"].includes(key)) next = numbers.at(key === "Home" ? 0 : -1);
  else return;
  event.preventDefault();
  if (next) focusNumber(next);
});

