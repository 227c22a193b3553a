// Figures at a readable size, on the screen and on paper. Lengths are in points unless named.
const MIN_PRINTED_FONT_SIZE = 7.02; // 7, and a margin for the browser's rounding to pixels
const MIN_VIEWED_FONT_PIXELS = 12, WIDE_FIGURE_WIDTH = 450;
const TILE_OVERLAP = 60, TILE_LABEL_HEIGHT = 40;
const viewer = document.getElementById("viewer");

// Return the size of the SVG in `image`, and its smallest font size.
function measureFigure(image) {
  const svg = atob(image.src.split(",")[1]);
  const [width, height] = svg.match(/viewBox="0 0 ([\d.]+) ([\d.]+)"/).slice(1).map(Number);
  const fontSizes = [...svg.matchAll(/<text [^>]*?font(?:-size)?:[^;"]*?([\d.]+)px/g)].map(match => Number(match[1]));
  return { width, height, fontSize: Math.min(10, ...fontSizes) };
}

function openViewer(image, { width, fontSize }) {
  const copy = make("img", { src: image.src, alt: image.alt }), scroller = viewer.querySelector("div");
  copy.style.width = `${width * Math.max(1 / POINTS_PER_PIXEL, MIN_VIEWED_FONT_PIXELS / fontSize)}px`;
  scroller.replaceChildren(copy);
  viewer.showModal();
  scroller.scrollTo(0, 0);
}

// Return, for each point down the scaled figure and across it, whether that line has no ink.
function findBlankLines(image, width, height) {
  const canvas = make("canvas", { width: Math.ceil(width), height: Math.ceil(height) });
  const context = canvas.getContext("2d");
  context.drawImage(image, 0, 0, width, height);
  const { data } = context.getImageData(0, 0, canvas.width, canvas.height);
  const blankRows = Array(canvas.height).fill(true), blankColumns = Array(canvas.width).fill(true);
  for (let offset = 0; offset < data.length; offset += 4) {
    if (data[offset + 3] > 128 && Math.min(data[offset], data[offset + 1], data[offset + 2]) < 240) {
      blankRows[Math.floor(offset / 4 / canvas.width)] = blankColumns[offset / 4 % canvas.width] = false;
    }
  }
  return { blankRows, blankColumns };
}

// Return [start, end] ranges of at most `maxLength`. Each ends in the widest blank band of its
// second half, and overlaps the next range if it has none.
function splitAtBlankLines(blankLines, maxLength) {
  const ranges = [];
  let start = 0;
  while (blankLines.length - start > maxLength) {
    let cut = null, maxBandWidth = 0, bandWidth = 0;
    for (let index = start + Math.floor(maxLength / 2); index < start + maxLength; index++) {
      bandWidth = blankLines[index] ? bandWidth + 1 : 0;
      if (bandWidth && bandWidth >= maxBandWidth) [maxBandWidth, cut] = [bandWidth, index - Math.floor(bandWidth / 2)];
    }
    ranges.push([start, cut ?? start + maxLength]);
    start = cut ?? start + maxLength - TILE_OVERLAP;
  }
  return [...ranges, [start, blankLines.length]];
}

// Return a figure that no page holds upright as tiles, turned by a quarter if it is too wide.
function createTiles(image, width, height) {
  const isRotated = width > PRINT_WIDTH, pageHeight = PRINT_HEIGHT - TILE_LABEL_HEIGHT;
  const { blankRows, blankColumns } = findBlankLines(image, width, height);
  const rowRanges = splitAtBlankLines(blankRows, isRotated ? PRINT_WIDTH : pageHeight);
  const columnRanges = splitAtBlankLines(blankColumns, isRotated ? pageHeight : PRINT_WIDTH);
  const tileCount = rowRanges.length * columnRanges.length;
  return rowRanges.flatMap(rowRange => columnRanges.map(columnRange => [...rowRange, ...columnRange])).map(([top, bottom, left, right], index) => {
    const tile = make("div", { className: "tile print-only" }), frame = make("div");
    const copy = make("img", { src: image.src, alt: "" }), size = [right - left, bottom - top];
    [frame.style.width, frame.style.height] = (isRotated ? size.toReversed() : size).map(length => `${length}pt`);
    copy.style.width = `${width}pt`;
    copy.style.transform = `${isRotated ? `translateY(${size[0]}pt) rotate(-90deg)` : ""} translate(${-left}pt, ${-top}pt)`;
    frame.append(copy);
    if (tileCount > 1) tile.append(make("p", { className: "quiet", textContent: `Figure, part ${index + 1} of ${tileCount}` }));
    tile.append(frame);
    return tile;
  });
}

// Print the figure at its own size if the page allows, and never with text below the minimum.
function prepareForPrint(image, { width, height, fontSize }) {
  const fittingScale = Math.min(1, PRINT_WIDTH / width, (PRINT_HEIGHT - TILE_LABEL_HEIGHT) / height);
  const scale = Math.max(fittingScale, MIN_PRINTED_FONT_SIZE / fontSize);
  image.style.setProperty("--print-width", `${width * scale}pt`);
  if (width * scale <= PRINT_WIDTH + 0.01 && height * scale <= PRINT_HEIGHT) return;
  const addTiles = () => {
    image.after(...createTiles(image, width * scale, height * scale));
    image.classList.add("replaced-in-print");
  };
  if (image.complete) addTiles();
  else image.addEventListener("load", addTiles, { once: true });
}

for (const image of all("figure > img")) {
  const size = measureFigure(image), button = make("button", { textContent: "Open at full size" });
  image.parentNode.classList.toggle("wide", size.width > WIDE_FIGURE_WIDTH);
  image.onclick = button.onclick = () => openViewer(image, size);
  image.after(button);
  prepareForPrint(image, size);
}
viewer.addEventListener("click", event => { if (event.target === viewer) viewer.close(); });

