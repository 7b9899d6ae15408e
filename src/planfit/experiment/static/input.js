// Tells deliberate input from the rest: the second half of a double click, a held key, a swipe.

import { sleep } from "./dom.js";

const DOUBLE_CLICK_MS = 500; // the usual setting of Windows and macOS
const SLIP_PX = 16; // a pointer that moves further than this is not tapping
const FOCUSING_MS = 100;

let pressedAt = -Infinity;
let focusedAt = -Infinity;
for (const type of ["pointerdown", "click", "keydown"]) {
  addEventListener(type, (event) => {
    if (!event.repeat) pressedAt = performance.now();
  }, { capture: true });
}
addEventListener("focus", () => (focusedAt = performance.now()));

// Resolves once the last press can no longer become a double one. What is shown after this gets none of its clicks.
export async function pressesEnded() {
  const left = () => pressedAt + DOUBLE_CLICK_MS - performance.now();
  while (left() > 0) await sleep(left());
}

// Calls `handle` for a click, a tap, or a key that presses a button. Not for a swipe, nor for a click that brings the
// window to the front.
export function onTap(target, handle) {
  let start; // where the pointer went down, for as long as this may be a tap
  target.addEventListener("pointerdown", (event) => {
    start = performance.now() - focusedAt > FOCUSING_MS ? event : undefined;
  });
  target.addEventListener("pointermove", (event) => {
    if (start && hasSlipped(start, event)) start = undefined;
  });
  target.addEventListener("click", (event) => {
    if (start || event.detail === 0) handle(event); // only a pointer's clicks are counted in `detail`
    start = undefined;
  });
}

// Lets an element follow the pointer. When it is let go it jumps back, and `drop` gets the drag's first and last event.
export function onDrag(target, drop) {
  let start, first;
  target.onpointerdown = (event) => {
    if (event.button !== 0 || !event.isPrimary) return;
    start = event;
    target.setPointerCapture(event.pointerId);
  };
  target.onpointermove = (event) => {
    if (event.pointerId !== start?.pointerId) return;
    if (hasSlipped(start, event)) first ??= event;
    if (first) target.style.transform = `translate(${event.clientX - start.clientX}px, ${event.clientY - start.clientY}px)`;
  };
  // Otherwise Chrome takes a quick drag for a fling, and the next tap for the finger that stops it.
  target.addEventListener("touchmove", (event) => first && event.cancelable && event.preventDefault(), { passive: false });
  target.onpointerup = target.onpointercancel = (event) => {
    if (event.pointerId !== start?.pointerId) return;
    target.style.transform = "";
    if (first && event.type === "pointerup") drop(first, event);
    start = first = undefined;
  };
}

const hasSlipped = (start, event) => Math.hypot(event.clientX - start.clientX, event.clientY - start.clientY) > SLIP_PX;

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
