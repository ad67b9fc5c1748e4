// The only way that elements are made. Strings become text nodes, so stored text is never read as markup.

export function h(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag || "div");
  if (classes.length) element.classList.add(...classes);
  if (children[0]?.constructor === Object) {
    for (const [name, value] of Object.entries(children.shift())) set(element, name, value);
  }
  return fill(element, children);
}

function set(element, name, value) {
  if (value == null || value === false) return;
  if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
  else if (name === "style") Object.assign(element.style, value);
  else if (name === "value") element.value = value;
  else element.setAttribute(name, value === true ? "" : value);
}

/** Replaces what an element holds. Nested lists are flattened, and null, false and "" left out. */
export function fill(element, ...children) {
  element.replaceChildren(
    ...children.flat(Infinity).filter((child) => child != null && child !== false && child !== ""),
  );
  return element;
}

const ICONS = {
  overview: "M4 20V10m5.3 10V4m5.4 16v-7M20 20V8",
  exchanges: "M4 5h16v11H10l-4 4v-4H4zM8 9h8m-8 3h5",
  beliefs: "M6 3h12v18l-6-4-6 4z",
  review: "M3 13l3-8h12l3 8v6H3zm0 0h5l1 3h6l1-3h5",
  policy: "M4 7h9m4 0h3M4 17h3m4 0h9M15 4v6M9 14v6",
  ledger: "M6 3h13v18H6zM4 8h4m-4 8h4m3-8h5m-5 4h5",
  manage: "M11 13l9-9m-3 3l3 3M12 16a4 4 0 1 1-8 0a4 4 0 0 1 8 0z",
  right: "M5 12.5l4.5 4.5L19 7.5",
  wrong: "M6 6l12 12M18 6L6 18",
  back: "M14 6l-6 6 6 6",
};

export function icon(name) {
  const [svg, path] = ["svg", "path"].map((tag) => document.createElementNS("http://www.w3.org/2000/svg", tag));
  path.setAttribute("d", ICONS[name]);
  for (const [key, value] of Object.entries({ viewBox: "0 0 24 24", class: "icon", "aria-hidden": "true" })) {
    svg.setAttribute(key, value);
  }
  return fill(svg, path);
}
