// Builds elements. Strings always become text nodes, so no text is ever read as HTML.

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export const box = (className, ...children) => element("div", { className }, ...children);

export const paragraphs = (text) =>
  text.split(/\n\s*\n/).filter((part) => part.trim()).map((part) => element("p", {}, part.trim()));

export const filled = (label, values) => label.replace(/\{(\w+)\}/g, (whole, key) => values[key] ?? whole);

export const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

// A red frame that fades. Nothing moves, so it suits people who have asked for less motion too.
export const flash = (target) => target.animate({ boxShadow: ["inset 0 0 0 4px #c8321e", "inset 0 0 0 4px #c8321e00"] }, 700);
