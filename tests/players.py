"""Plays the boards in a browser. It knows the puzzles from their drawings, not from the tasks that the page got."""

import time

import pytest

STEPS = {"up": (-1, 0), "down": (1, 0), "left": (0, -1), "right": (0, 1)}
PEGS, HEIGHTS = ("left", "middle", "right"), (3, 2, 1)
LEAST_PAUSE_MS = 25
"""planfit refuses a study whose median pause is under 20 ms, as no person is that fast."""

# A stopwatch of the tests' own: the time from the frame that first shows a changed board to each input on it.
STOPWATCH = """
window.pauses = [];
let drawn, shownAt, pressedAt = 0;
const drawing = () => document.querySelector(".maze, .tower.own")?.innerHTML;
const request = requestAnimationFrame.bind(window);
const look = (frame) => {
  // On a busy machine a frame may be dated before the input that it shows.
  if (drawing() !== drawn) [drawn, shownAt] = [drawing(), Math.max(frame, pressedAt)];
};
window.requestAnimationFrame = (callback) => request((frame) => { callback(frame); look(frame); });
request(function always(frame) { look(frame); request(always); });
window.isShown = () => drawing() !== undefined && drawing() === drawn && !document.querySelector(".waiting, .over");
for (const type of ["keydown", "pointerup"]) {
  addEventListener(type, (event) => {
    if (drawing()) pauses.push(Math.max(0, event.timeStamp - shownAt));
    pressedAt = event.timeStamp;
  }, true);
}
"""


def wait_until(page, condition):
    """Playwright's own wait_for_function needs eval, which the pages' security policy forbids."""
    page.evaluate(
        "(async () => { for (let tries = 0; tries < 6000; tries++) {"
        f"if ({condition}) return; await new Promise((go) => setTimeout(go, 5)); }} throw Error('never true'); }})()"
    )


def tower_route(start, goal):
    """The pegs to press, each with its ground action."""
    first, last = (tuple(tuple(peg.split()) for peg in board.split("|")) for board in (start, goal))

    def step(verb, ball, peg, level):
        above = f"{PEGS[peg]}{level + 1}" if level < HEIGHTS[peg] else f"{PEGS[peg]}-tip"
        return peg, f"({verb} {ball} {PEGS[peg]}{level} {above})"

    routes = {first: []}
    for board in (queue := [first]):
        for a, b in ((a, b) for a in range(3) for b in range(3) if a != b):
            if board[a] and len(board[b]) < HEIGHTS[b]:
                ball = board[a][-1]
                after = tuple(peg[:-1] if n == a else (*peg, ball) if n == b else peg for n, peg in enumerate(board))
                if after not in routes:
                    move = [step("pick-up", ball, a, len(board[a])), step("put-down", ball, b, len(after[b]))]
                    routes[after] = routes[board] + move
                    queue.append(after)
    return routes[last]


def maze_route(drawing):
    """The directions to each nearest victim in turn, each with its ground action."""
    signs = {(r, c): s for r, row in enumerate(drawing.split(), 1) for c, s in enumerate(row, 1) if s != "#"}
    here = next(cell for cell, sign in signs.items() if sign == "S")
    victims, route = {cell for cell, sign in signs.items() if sign == "V"}, []
    while victims:
        routes = {here: []}
        for r, c in (queue := [here]):
            for direction, (down, across) in STEPS.items():
                if (cell := (r + down, c + across)) in signs and cell not in routes:
                    routes[cell] = [*routes[r, c], (direction, f"(move {direction} r{r}c{c} r{cell[0]}c{cell[1]})")]
                    queue.append(cell)
        here = next(cell for cell in queue if cell in victims)
        victims.remove(here)
        route += routes[here]
    return route


def shown_tower(page):
    """The start and the goal, as a screen reader would hear them."""
    wait_until(page, "isShown()")
    pegs = page.evaluate("[...document.querySelectorAll('.peg')].map((peg) => peg.ariaLabel.split(':')[1])")
    return ["|".join(half).replace(",", "") for half in (pegs[:3], pegs[3:])]


def shown_maze(page, drawings):
    """Which of the drawings has the walls that are on the screen."""
    wait_until(page, "document.querySelector('.planfit-trial:not(.over)')")
    walls = page.evaluate("[...document.querySelectorAll('.cell')].map((cell) => cell.classList.contains('wall'))")
    return next(name for name, text in drawings.items() if [sign == "#" for sign in "".join(text.split())] == walls)


def centre(page, selector, number=0, down=0, across=0):
    """The middle of an element, or the point so many of its heights and widths away."""
    box = page.evaluate(f"document.querySelectorAll('{selector}')[{number}].getBoundingClientRect().toJSON()")
    return box["x"] + box["width"] * (0.5 + across), box["y"] + box["height"] * (0.5 + down)


def press(page, name):
    page.get_by_role("button", name=name).click()


def finish_small(page, answer="By looking"):
    """Answer the questions of lab.TOWER."""
    page.get_by_label("2", exact=True).check()
    press(page, "Submit")
    page.get_by_role("textbox").fill(answer)
    press(page, "Submit")


def play(page, route, device="keyboard", pause_ms=LEAST_PAUSE_MS):
    """Make the inputs, and return each action with the pause that the stopwatch measured before it."""
    wait_until(page, "isShown()")
    page.evaluate("pauses.length = 0")
    for made, (choice, _) in enumerate(route):
        wait_until(page, "isShown()")
        time.sleep(pause_ms / 1000)
        if device == "keyboard":
            page.keyboard.press(f"Arrow{choice.title()}" if choice in STEPS else str(choice + 1))
            continue
        point = centre(page, ".player", 0, *STEPS[choice]) if choice in STEPS else centre(page, "button.peg", choice)
        (page.touchscreen.tap if device == "touch" else page.mouse.click)(*point)
        wait_until(page, f"pauses.length > {made}")  # a tap is sent before the page has handled it
    return list(zip([action for _, action in route], page.evaluate("pauses"), strict=True))


def assert_recorded(steps, played):
    chosen = steps[~steps["action"].str.match(r"\((explore|rescue) ")]
    assert chosen["action"].tolist() == [action for action, _ in played]
    assert chosen["time_ms"].tolist() == pytest.approx([pause for _, pause in played], abs=30)
