// Draws a tower beside its target, and names the pegs that were pressed or dragged between.

import { box, element, filled, flash } from "./dom.js";
import { looksOf } from "./game.js";
import { onDrag, onTap } from "./input.js";

// Each ball has a letter and a shape too, so that nobody needs to tell colours apart.
const COLOURS = {
  red: "#c8321e", green: "#0a7d4f", blue: "#1d5fbf", yellow: "#8a7000", orange: "#b85200", purple: "#7a3fa0", black: "#222",
};
const OTHER_COLOURS = ["#7a3fa0", "#9a5b00", "#00707f", "#a82a70", "#4d4d4d"];
const SHAPES = ["circle", "square", "hexagon"];
const DOUBLE_TAP_MS = 300; // nobody lifts a ball and thinks better of it as fast as this

export function towerBoard(task, labels, { press, say }) {
  const names = [...new Set(Object.values(task.looks).map((look) => look.ball))].sort();
  const initialsDiffer = new Set(names.map((name) => name[0])).size === names.length;
  let lastPeg = 0;
  let lastTap = {};

  function ball({ ball: name, level, held }) {
    const number = names.indexOf(name);
    const made = box(`ball ${SHAPES[number % SHAPES.length]}`);
    made.dataset.letter = initialsDiffer ? name[0].toUpperCase() : number + 1;
    made.classList.toggle("held", Boolean(held));
    made.style.background = COLOURS[name] ?? OTHER_COLOURS[number % OTHER_COLOURS.length];
    made.style.setProperty("--level", held ? Math.max(...task.pegs) + 0.4 : level);
    return made;
  }

  function draw(pegs, atoms) {
    const looks = looksOf(task, atoms).sort((a, b) => a.level - b.level);
    pegs.forEach((peg, index) => {
      const here = looks.filter((look) => (look.held ? lastPeg : look.peg) === index);
      peg.replaceChildren(box("rod"), ...here.map(ball));
      peg.ariaLabel = `${filled(labels.peg, { number: index + 1 })}: ${here.map((look) => look.ball).join(", ")}`;
    });
  }

  function stand(tag, properties) {
    return task.pegs.map((height) => {
      const peg = element(tag, { className: "peg", ...properties });
      peg.style.setProperty("--height", height);
      return peg;
    });
  }

  function tap(input, { timeStamp: time }) {
    const again = input === lastTap.input && time - lastTap.time < DOUBLE_TAP_MS;
    lastTap = { input, time };
    if (!again) press({ input, time });
  }

  // A drag counts only if it ends on another peg, so a swipe that starts on a ball moves nothing.
  function drop(dragged, from, first, last) {
    const under = document.elementsFromPoint(last.clientX, last.clientY);
    const to = pegs.findIndex((peg) => under.includes(peg));
    if (to < 0 || to === from) return;
    const putDown = { input: to, time: last.timeStamp };
    if (dragged.classList.contains("held")) press(putDown);
    else if (root.querySelector(".held") || dragged.nextSibling) say(labels.ball_covered);
    else press({ input: from, time: first.timeStamp }, putDown);
  }

  const pegs = stand("button", { type: "button" });
  const target = stand("div", { role: "img" });
  pegs.forEach((peg, index) => onTap(peg, (event) => tap(index, event)));
  draw(target, task.goal);
  const keys = box("keys", ...pegs.map((_, index) => element("span", {}, `${index + 1}`)));
  const root = box(
    "towers",
    box("tower own", element("h2", {}, labels.board), box("pegs", ...pegs), keys),
    box("tower target", element("h2", {}, labels.target), box("pegs", ...target)),
  );
  root.style.setProperty("--tallest", Math.max(...task.pegs));
  root.style.setProperty("--pegs", task.pegs.length);
  return {
    root,
    // By position too, because some keyboards need Shift for digits.
    inputOf(event) {
      const digit = /^(?:Digit|Numpad)?([1-9])$/.exec(event.code) ?? /^([1-9])$/.exec(event.key);
      return digit ? digit[1] - 1 : undefined;
    },
    refuse(input) {
      if (!pegs[input]) return;
      flash(pegs[input]);
      say(pegs[input].querySelector(".ball") ? labels.peg_full : labels.peg_empty);
    },
    draw(atoms, lastAction) {
      lastPeg = lastAction?.input ?? 0;
      draw(pegs, atoms);
      pegs.forEach((peg, from) => {
        for (const one of peg.querySelectorAll(".ball")) onDrag(one, (first, last) => drop(one, from, first, last));
      });
      return "";
    },
  };
}
