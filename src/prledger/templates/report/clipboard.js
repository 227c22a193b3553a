// Copying tables and texts.

// Return table rows by media type: tab-separated text, and HTML whose bold needs no style sheet.
function serializeRows(tableRows) {
  const table = make("table");
  for (const row of tableRows) {
    const copy = table.insertRow();
    for (const cell of row.cells) {
      const text = cell.textContent;
      copy.appendChild(make(cell.localName)).append(cell.matches(".best") ? make("b", { textContent: text }) : text);
    }
  }
  const lines = tableRows.map(row => [...row.cells].map(cell => cell.textContent).join("\t"));
  return { "text/plain": lines.join("\n"), "text/html": `<meta charset="utf-8">${table.outerHTML}` };
}

// Return a button that copies `getContents()`, or selects `source` if the browser denies that.
function createCopyButton(subject, source, getContents) {
  const button = make("button", { textContent: `Copy ${subject}` });
  button.onblur = () => { button.textContent = `Copy ${subject}`; };
  button.onclick = async () => {
    try {
      const blobs = Object.entries(getContents()).map(([type, text]) => [type, new Blob([text], { type })]);
      await navigator.clipboard.write([new ClipboardItem(Object.fromEntries(blobs))]);
      button.textContent = "Copied";
    } catch {
      getSelection().selectAllChildren(source);
      button.textContent = "Selected: copy it with the keyboard";
    }
  };
  return button;
}

// A selection within one table keeps its empty cells, and so its columns.
document.addEventListener("copy", event => {
  const selection = getSelection(), selectedRows = all("main tr").filter(row => selection.containsNode(row, true));
  if (selectedRows.length < 2 || !selection.getRangeAt(0).commonAncestorContainer.closest(".scroll")) return;
  for (const [type, text] of Object.entries(serializeRows(selectedRows))) event.clipboardData.setData(type, text);
  event.preventDefault();
});
for (const [selector, subject] of [["figcaption", "caption"], ["p.methods", "methods"], [".command", "command"]]) {
  for (const source of all(selector)) {
    source.after(createCopyButton(subject, source, () => ({ "text/plain": source.textContent })));
  }
}

