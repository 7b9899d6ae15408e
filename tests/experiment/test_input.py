"""Only a deliberate input is an action, and one that cannot be taken says why."""

import time

import pytest
from experiment_load import Server
from lab import FORK, TOWER, TOWER_MOVES, write_experiment
from players import centre, play, press, wait_until

# Every event that the page records passes through its storage.
RECORDER = """() => {
  window.recorded = [];
  const { setItem } = Storage.prototype;
  Storage.prototype.setItem = function (key, value) {
    JSON.parse(value).events?.forEach((event) => (recorded[event.n] = event));
    setItem.call(this, key, value);
  };
}"""
WATCH_FOR_LIFT = """() => {
  window.lifted = false;
  for (const type of ["pointerup", "touchend"]) addEventListener(type, () => (lifted = true));
}"""


@pytest.fixture(scope="module")
def servers(server, tmp_path_factory):
    with Server(write_experiment(tmp_path_factory.mktemp("fork"), FORK.replace("time: 20", "time: 600"))) as maze:
        yield {"tower": server, "rescue": maze}


@pytest.fixture
def begin(visit, servers):
    """Gives a page at the first trial's Start button, or at its board."""

    def open_page(kind, size="laptop", start=True):
        page = visit(servers[kind].url, size)
        page.evaluate(RECORDER)
        press(page, "I agree")
        page.get_by_role("button", name="Start").wait_for()
        if start:
            press(page, "Start")
            wait_until(page, "isShown()")
        return page

    return open_page


def moves(page):
    actions = page.evaluate("recorded.filter(({ type }) => type === 'action')")
    return [event["action"] for event in actions if not event["action"].startswith("(explore")]


def message(page):
    return page.locator(".message").inner_text()


def slide(page, device, start, end, rest_ms=150):
    """A finger that does not rest before it lifts flings the page, and the next tap may only stop that."""
    points = [(start[0] + (end[0] - start[0]) * n / 5, start[1] + (end[1] - start[1]) * n / 5) for n in range(6)]
    if device == "mouse":
        page.mouse.move(*start)
        page.mouse.down()
        page.mouse.move(*end, steps=5)
        return page.mouse.up()
    page.evaluate(WATCH_FOR_LIFT)
    finger, began = page.context.new_cdp_session(page), time.time()

    def send(kind, touches, seconds):
        finger.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": touches, "timestamp": began + seconds})

    # The events are dated, so that the finger's speed does not depend on how busy the machine is.
    for number, (x, y) in enumerate(points):
        send("touchMove" if number else "touchStart", [{"x": x, "y": y}], number / 100)
        page.wait_for_timeout(10)
    page.wait_for_timeout(rest_ms)
    send("touchEnd", [], (60 + rest_ms) / 1000)
    return wait_until(page, "lifted")


@pytest.mark.parametrize("device", ["mouse", "touch"])
@pytest.mark.parametrize("kind", ["tower", "rescue"])
def test_a_double_press_on_start_is_no_move(begin, kind, device):
    # The second press is aimed at where a move would be, wherever this layout happens to put Start.
    aimed = begin(kind, "phone")
    point = centre(aimed, "button.peg") if kind == "tower" else centre(aimed, ".player", across=1)
    page = begin(kind, "phone", start=False)
    tap = page.touchscreen.tap if device == "touch" else page.mouse.click
    # By the page's clock the presses are 140 ms apart, however busy the machine is.
    page.evaluate("window.now = performance.now(); performance.now = () => now; window.clicks = 0")
    page.evaluate("addEventListener('click', () => clicks++, true)")
    tap(*centre(page, ".buttons button"))
    wait_until(page, "clicks === 1")
    page.evaluate("now += 140")
    page.wait_for_timeout(140)
    tap(*point)
    wait_until(page, "clicks === 2")
    page.evaluate("delete performance.now")
    wait_until(page, "isShown()")
    assert moves(page) == []
    tap(*point)
    wait_until(page, "recorded.some(({ action }) => /move|pick/.test(action))")


def test_a_held_key_or_a_double_click_on_a_peg_is_one_action(begin):
    page = begin("tower")
    page.keyboard.press("Tab")
    for key in ("Enter", "2"):
        for _ in range(3):
            page.keyboard.down(key)
            page.wait_for_timeout(320)
        page.keyboard.up(key)
    page.mouse.dblclick(*centre(page, "button.peg"))
    assert moves(page) == [action for _, action in TOWER_MOVES[:3]]


@pytest.mark.parametrize("device", ["mouse", "touch"])
def test_a_swipe_is_no_move_and_a_drag_is_a_whole_one(begin, device):
    page = begin("tower", "phone")
    left, middle, right = (centre(page, "button.peg", number) for number in range(3))
    red, green = (centre(page, ".own .ball", number) for number in range(2))
    above = left[0], green[1] - 70
    slide(page, device, above, (left[0], above[1] - 100))
    slide(page, device, above, middle)
    slide(page, device, green, (green[0], green[1] - 250))
    slide(page, device, red, middle)
    assert moves(page) == [] and "from the top of a peg" in message(page)
    slide(page, device, green, right)
    assert moves(page) == ["(pick-up green left2 left3)", "(put-down green right1 right-tip)"]
    slide(page, device, red, right, rest_ms=0)  # a flicked ball must not cost the next tap
    assert len(moves(page)) == 2 and message(page) == "That peg is full."
    play(page, [(0, "lifts red")], device)
    page.locator(".held").wait_for()
    slide(page, device, centre(page, ".held"), middle)
    assert moves(page)[2:] == ["(pick-up red left1 left2)", "(put-down red middle1 middle2)"]


def test_an_empty_peg_and_a_full_one_say_so(begin):
    page = begin("tower")
    said = []
    for key in "23131392":
        page.keyboard.press(key)
        said.append(message(page))
    empty, full = "That peg has no ball to pick up.", "That peg is full."
    assert said == [empty, empty, "", "", "", full, full, ""] and len(moves(page)) == 4


@pytest.mark.parametrize("device", ["mouse", "touch"])
def test_in_a_maze_a_tap_anywhere_is_one_step_and_a_swipe_is_none(begin, device):
    page = begin("rescue", "phone")
    tap = page.touchscreen.tap if device == "touch" else page.mouse.click
    x, y = centre(page, ".player")
    slide(page, device, (x + 60, y), (x + 60, y - 100))
    tap(x, 640)
    page.get_by_text("A wall is in the way.").wait_for()
    tap(x, y)
    page.get_by_text("Tap to one side").wait_for()
    assert moves(page) == []
    tap(372, y + 100)  # outside the maze's border
    wait_until(page, "!document.querySelector('.message').textContent")
    assert moves(page) == ["(move right r2c3 r2c4)"]


def test_keys_scroll_a_long_page_and_a_held_one_skips_nothing(visit, tmp_path):
    pages = "".join(f'[[pages]]\ntype = "text"\ntitle = "{n}"\ntext = "{"Read on. " * 900}"\n' for n in ("One", "Two"))
    with Server(write_experiment(tmp_path, TOWER.replace("[[pages]]", f"{pages}[[pages]]", 1))) as server:
        page = visit(f"{server.url}?PROLIFIC_PID=keys")
        page.get_by_text("May we?").wait_for()
        for key in ("Tab", "Tab", "Shift+Tab", "Space"):
            page.keyboard.press(key)
        page.get_by_role("heading", name="One").wait_for()
        page.keyboard.press("PageDown")
        wait_until(page, "scrollY > 300")
        for _ in range(15):
            page.keyboard.down("Enter")
            page.wait_for_timeout(80)
        assert page.get_by_role("heading").inner_text() == "Two"
