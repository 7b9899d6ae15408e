// Draws a rescue maze, and names the direction that was pressed.

import { box, filled, flash } from "./dom.js";
import { looksOf } from "./game.js";
import { onTap } from "./input.js";

const DIRECTIONS = { ArrowUp: "up", ArrowDown: "down", ArrowLeft: "left", ArrowRight: "right" };

export function mazeBoard(task, labels, { press, say, surface }) {
  const [height, width] = task.size;
  const cells = Array.from({ length: height * width }, () => box("cell wall"));
  const cellAt = ([row, column]) => cells[(row - 1) * width + column - 1];
  const root = Object.assign(box("maze", ...cells), { role: "img", ariaLabel: labels.maze });
  root.style.setProperty("--rows", height);
  root.style.setProperty("--columns", width);

  // Anywhere in a direction will do, also outside the maze, as one cell is too small a target on a phone.
  onTap(surface, (event) => {
    const player = root.querySelector(".player").getBoundingClientRect();
    const across = event.clientX - (player.left + player.width / 2);
    const down = event.clientY - (player.top + player.height / 2);
    if (Math.max(Math.abs(across), Math.abs(down)) < player.width / 2) return say(labels.no_direction);
    const [sideways, upright] = [across > 0 ? "right" : "left", down > 0 ? "down" : "up"];
    press({ input: Math.abs(across) > Math.abs(down) ? sideways : upright, time: event.timeStamp });
  });

  return {
    root,
    inputOf: (event) => DIRECTIONS[event.key],
    refuse() {
      flash(root.querySelector(".player"));
      say(labels.wall);
    },
    draw(atoms) {
      const looks = looksOf(task, atoms);
      const shown = new Map(task.floor.map((cell) => [cellAt(cell), []]));
      looks.forEach(({ look, cells: covered }) => covered.forEach((cell) => shown.get(cellAt(cell)).push(look)));
      shown.forEach((names, cell) => {
        const className = ["cell", ...(names.includes("hidden") ? ["hidden"] : names)].join(" ");
        if (cell.className !== className) cell.className = className;
      });
      return filled(labels.victims_saved, { count: looks.filter(({ look }) => look === "saved").length });
    },
  };
}
