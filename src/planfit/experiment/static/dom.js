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

// A press counts when it begins, for a mouse and a finger alike. A click without a pointer comes from the keyboard.
export function onPress(target, handle) {
  target.addEventListener("pointerdown", (event) => event.button === 0 && event.isPrimary && handle(event));
  target.addEventListener("click", (event) => event.detail === 0 && !event.pointerType && handle(event));
}

// Calls `handle` with "blur" or "focus". A phone may only hide the page when its owner turns to another app.
export function onFocusChange(handle, signal) {
  let last;
  // A reload hides the page too, but has a mark of its own. Any later input shows that the person stayed.
  let leaving = false;
  addEventListener("beforeunload", () => (leaving = true), { signal });
  for (const type of ["keydown", "pointerdown", "pageshow"]) addEventListener(type, () => (leaving = false), { signal });
  const changed = (type) => !leaving && type !== last && handle((last = type));
  for (const type of ["blur", "focus"]) addEventListener(type, () => changed(type), { signal });
  document.addEventListener("visibilitychange", () => changed(document.hidden ? "blur" : "focus"), { signal });
}
