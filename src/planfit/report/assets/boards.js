// Shows the kinds of drawing that puzzles/view.py lists.

function gridBoard({ grid, path, marks = [] }, squares, chosen) {
  const rows = grid.split("\n");
  const at = ([row, column]) => ({ cx: column + 0.5, cy: row + 0.5 });
  const letter = (row, column, text, kind) => make("svg:text", { x: column + 0.5, y: row + 0.5, class: kind }, text);
  const [row, column] = path.at(-1);
  const board = make("svg:svg", {
    viewBox: `0 0 ${rows[0].length} ${rows.length}`,
    width: 34 * rows[0].length,
    class: "grid",
    role: "img",
    "aria-label": `A grid. The person is in row ${row}, column ${column}.`,
  });
  rows.forEach((signs, y) =>
    [...signs].forEach((sign, x) => {
      const [fill, , glyph] = squares[sign];
      board.append(make("svg:rect", { x, y, width: 1, height: 1, fill }), glyph && letter(y, x, glyph, "glyph"));
    }),
  );
  board.append(make("svg:polyline", { points: path.map(([y, x]) => `${x + 0.5},${y + 0.5}`).join(" ") }));
  board.append(make("svg:circle", { ...at(path.at(-1)), r: 0.3, class: "person" }));
  marks.forEach(([y, x, text], option) => {
    const kind = option === chosen ? "mark chosen" : "mark";
    // On a corner, so that the square beneath still shows.
    board.append(make("svg:circle", { ...at([y - 0.3, x + 0.3]), r: 0.3, class: kind }));
    board.append(letter(y - 0.3, x + 0.3, text, kind));
  });
  return board;
}

function gridKey(grids, squares) {
  const entry = (label, ...shapes) => make("li", {}, make("svg:svg", { viewBox: "0 0 1 1", class: "grid" }, ...shapes), label);
  const used = Object.entries(squares).filter(([sign, [, label]]) => label && grids.some((grid) => grid.includes(sign)));
  return [
    entry("person", make("svg:circle", { cx: 0.5, cy: 0.5, r: 0.4, class: "person" })),
    ...used.map(([, [fill, label, glyph]]) =>
      entry(label, make("svg:rect", { width: 1, height: 1, fill }), make("svg:text", { x: 0.5, y: 0.5 }, glyph)),
    ),
  ];
}

function atomList(atoms, before = atoms) {
  const now = new Set(atoms);
  const then = new Set(before);
  return make(
    "ul",
    { class: "atoms", tabindex: 0 },
    ...atoms.filter((atom) => !then.has(atom)).map((atom) => make("li", {}, make("ins", {}, `+ ${atom}`))),
    ...before.filter((atom) => !now.has(atom)).map((atom) => make("li", {}, make("del", {}, `− ${atom}`))),
    ...atoms.filter((atom) => then.has(atom)).map((atom) => make("li", {}, atom)),
  );
}

// `scene` is the state now, against which a goal is ticked off, and `before` the one a step earlier.
function drawn(drawing, data, { scene, before, chosen }) {
  if (typeof drawing === "string") return make("p", {}, drawing);
  if (drawing.grid) return gridBoard(drawing, data.squares, chosen);
  if (drawing.atoms) return atomList(drawing.atoms, before?.atoms);
  if (drawing.wanted) return atomList(drawing.wanted.map((part) => (scene.atoms.includes(part) ? `${part} ✓` : part)));
  return make("img", { src: `data:image/svg+xml,${encodeURIComponent(data.pictures[drawing.svg])}`, alt: drawing.text });
}
