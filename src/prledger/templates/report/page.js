// What the other scripts share, and the navigation.
const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const make = (tag, properties) => Object.assign(document.createElement(tag), properties);
// In points, the area within the margins that both A4 and Letter paper have.
const PRINT_WIDTH = 538, PRINT_HEIGHT = 720;
const POINTS_PER_PIXEL = 0.75;

for (const [index, heading] of all("h1, h2").entries()) {
  const textContent = heading.matches("h1") ? "Summary" : heading.textContent;
  heading.id ||= `section-${index}`;
  all("nav")[0].append(make("a", { href: `#${heading.id}`, textContent }));
}

// The navigation may wrap, so `scroll-padding-top` depends on its height.
new ResizeObserver(([{ target }]) => {
  document.documentElement.style.setProperty("--navigation-height", `${target.offsetHeight}px`);
}).observe(all("nav")[0]);

