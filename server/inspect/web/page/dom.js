// Building elements. A string always becomes text: nothing here or elsewhere parses markup.

export const $ = (id) => document.getElementById(id);

// A spec is a tag and its classes, as in "span.chip". Of the attributes, "id" and "state" are for
// diff.js, "onpick" makes the element a button, and those that start with -- are CSS variables.
function fill(create, spec, ...children) {
  const [tag, ...classes] = spec.split(".");
  const element = create(tag || "div");
  element.classList.add(...classes.filter(Boolean));
  const attributes = children[0]?.constructor === Object ? children.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (value === undefined) continue;
    if (name === "id" || name === "state") element.dataset[name] = value;
    else if (name === "onpick") makeButton(element, value);
    else if (name.startsWith("--")) element.style.setProperty(name, value);
    else element.setAttribute(name, value);
  }
  element.append(...children.flat(Infinity).filter((child) => child || child === 0));
  return element;
}

export const h = (...args) => fill((tag) => document.createElement(tag), ...args);
export const svg = (...args) => fill((tag) => document.createElementNS("http://www.w3.org/2000/svg", tag), ...args);

function makeButton(element, pick) {
  element.setAttribute("role", "button");
  element.setAttribute("tabindex", 0);
  element.addEventListener("click", pick);
  element.addEventListener("keydown", (event) => {
    if (event.key === "Enter" || event.key === " ") {
      event.preventDefault();
      pick();
    }
  });
}

// when is a class for a spec, if a condition holds.
export const when = (condition, name) => (condition ? `.${name}` : "");

// facts is a row of named figures. Those that are undefined are left out.
export const facts = (all) =>
  h("dl.facts", Object.entries(all).map(([name, value]) =>
    value !== undefined && h("", h("dt", name), h("dd", { id: `fact ${name}` }, String(value)))));

export const meter = (part, whole) => h(".meter", h("", { "--share": Math.min(part / (whole || 1), 1) }));

export const note = (...text) => h("p.note", ...text);

// wide holds what may be wider than the page, and lets the keyboard scroll it.
const wide = (name, ...children) => h(".wide", { tabindex: 0, role: "group", "aria-label": name }, ...children);

// table takes headings, of which those that start with > are of numbers, and rows of {cells, ...attributes}.
// On a phone, the rows of a stacked table wrap, and each cell has its heading beside it.
export function table(name, headings, rows, { stacked = false } = {}) {
  const titles = headings.map((heading) => heading.replace(">", ""));
  const cell = (tag, i, content) => h(tag + when(headings[i].startsWith(">"), "number"), { "data-heading": titles[i] }, content);
  return wide(name, h(`table${when(stacked, "stacked")}`,
    h("thead", h("tr", titles.map((title, i) => cell("th", i, title)))),
    h("tbody", rows.map(({ cells, ...attributes }) => h("tr", attributes, cells.map((content, i) => cell("td", i, content)))))));
}
