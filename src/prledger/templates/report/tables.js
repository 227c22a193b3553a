// Tables that are wider than the screen or the paper.
const MAX_LABEL_REMS = 8;
const countLabelColumns = table => Number(table.className.match(/labels-(\d+)/)[1]);
const measureColumns = table => [...table.rows[0].cells].map(cell => cell.getBoundingClientRect().width);
const sumValues = values => values.reduce((total, value) => total + value, 0);

// Mark the label cells. Together they take under half of a phone's width, and wrap to do so.
function markLabels(table) {
  const labelCount = countLabelColumns(table);
  for (let index = 0; index < labelCount; index++) {
    const cells = [...table.rows].map(row => row.cells[index]);
    const maxLength = cells.reduce((length, cell) => Math.max(length, cell.textContent.length), 0);
    for (const cell of cells) {
      cell.classList.add("label");
      cell.classList.toggle("last-label", index === labelCount - 1);
      cell.style.setProperty("--label-width", `min(${maxLength + 1}ch, ${MAX_LABEL_REMS}rem, ${44 / labelCount}vw)`);
      cell.style.setProperty("--left", `var(--left-${index})`);
    }
  }
}

// Show on which sides `scroller` has more columns.
function updateScrollCues(scroller, hint) {
  const hasMoreLeft = scroller.scrollLeft > 1;
  const hasMoreRight = scroller.scrollWidth - scroller.clientWidth - scroller.scrollLeft > 1;
  scroller.classList.toggle("more-left", hasMoreLeft);
  scroller.classList.toggle("more-right", hasMoreRight);
  hint.textContent = hasMoreLeft || hasMoreRight
    ? `${hasMoreLeft ? "← " : ""}Scroll for more columns${hasMoreRight ? " →" : ""}` : "";
}

// Keep the label columns in view if the table overflows `scroller`.
function pinLabels(scroller, table) {
  scroller.classList.toggle("overflowing", scroller.scrollWidth > scroller.clientWidth + 1);
  const widths = measureColumns(table).slice(0, countLabelColumns(table));
  widths.forEach((_, index) => scroller.style.setProperty(`--left-${index}`, `${sumValues(widths.slice(0, index))}px`));
  scroller.style.setProperty("--labels-width", `${sumValues(widths)}px`);
}

// If the leading model heads a column that is out of view, scroll that column next to the labels.
function revealLeader(scroller, table) {
  const headings = [...table.rows[0].cells], leader = document.querySelector(".lead .model")?.textContent;
  const heading = headings.find(cell => cell.textContent === leader && !cell.matches(".label"));
  if (!heading || heading.getBoundingClientRect().right <= scroller.getBoundingClientRect().right) return;
  scroller.scrollLeft = sumValues(measureColumns(table).slice(countLabelColumns(table), heading.cellIndex));
}

// Return copies of `table` that each fit the paper, and each repeat its label columns.
function splitForPrint(table) {
  const probe = document.body.appendChild(table.cloneNode(true));
  probe.style.width = "min-content";
  const widths = measureColumns(probe).map(width => width * POINTS_PER_PIXEL), labelCount = countLabelColumns(table);
  probe.remove();
  const availableWidth = PRINT_WIDTH - sumValues(widths.slice(0, labelCount)), starts = [labelCount];
  for (let index = labelCount + 1; index < widths.length; index++) {
    if (sumValues(widths.slice(starts.at(-1), index + 1)) > availableWidth) starts.push(index);
  }
  return starts.map((start, partIndex) => {
    const part = table.cloneNode(true), end = starts[partIndex + 1] ?? widths.length;
    for (const cell of all("th, td", part).filter(({ cellIndex }) => cellIndex >= end || (cellIndex >= labelCount && cellIndex < start))) {
      cell.remove();
    }
    return part;
  });
}

for (const scroller of all(".scroll")) {
  const table = scroller.querySelector("table"), hint = make("span", { className: "scroll-hint" });
  const tools = make("div", { className: "table-tools" });
  markLabels(table);
  tools.append(createCopyButton("table", table, () => serializeRows([...table.rows])), hint);
  scroller.before(tools);
  scroller.addEventListener("scroll", () => updateScrollCues(scroller, hint));
  let isFirstLayout = true;
  new ResizeObserver(() => {
    pinLabels(scroller, table);
    if (isFirstLayout) revealLeader(scroller, table);
    isFirstLayout = false;
    updateScrollCues(scroller, hint);
  }).observe(scroller);
}

// A browser shrinks every page to fit the widest table, so a wide one is printed in parts.
function restoreTables() {
  for (const parts of all(".table-parts")) parts.remove();
  for (const scroller of all(".scroll")) {
    scroller.classList.remove("replaced-in-print");
    scroller.querySelector("table").classList.remove("print-sized");
  }
}
addEventListener("afterprint", restoreTables);
addEventListener("beforeprint", () => {
  restoreTables();
  for (const scroller of all(".scroll")) {
    const table = scroller.querySelector("table");
    table.classList.add("print-sized");
    const parts = splitForPrint(table);
    if (parts.length === 1) continue;
    scroller.classList.add("replaced-in-print");
    scroller.after(make("div", { className: "print-only table-parts" }));
    scroller.nextElementSibling.append(...parts);
  }
});

// A browser that cannot style the content of a closed section prints it only if it is open.
addEventListener("beforeprint", () => {
  const closedSections = all("details:not([open])");
  for (const section of closedSections) section.open = true;
  addEventListener("afterprint", () => { for (const section of closedSections) section.open = false; }, { once: true });
});

