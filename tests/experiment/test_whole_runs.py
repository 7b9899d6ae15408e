"""Both standard experiments, from consent to the completion code, with one means of input at a time."""

import tomllib
from types import SimpleNamespace

import pytest
from experiment_load import Server
from lab import standard_experiment
from players import STOPWATCH, assert_recorded, maze_route, play, shown_maze, shown_tower, tower_route, wait_until
from selenium import webdriver

import planfit

KINDS = ["tower", "rescue"]
# Long limits, so that a busy machine cannot run out of time.
QUICK = {"tower": [], "rescue": [("rescue_ms = 2000", "rescue_ms = 100"), ("maze = '''", "maze = '''\ntime: 600")]}
SHORT = {"tower": [("draw = 39", "draw = 2")], "rescue": [('["test-*"]', '["test-01"]')]}
RIGHT_ANSWERS = ("To save as many", "A room that may", "A little")
SCREEN = "document.querySelector('.screen:not(.seen) .buttons')"


def experiment(kind, folder, changes):
    return standard_experiment(kind, folder, ("feedback_ms = 1000", "feedback_ms = 0"), *QUICK[kind], *changes)


def fill_in_by_keys(page):
    """Tab through the screen, answering on the way, and press Enter on its first button."""
    focused = "document.activeElement"
    for _ in range(10):
        page.keyboard.press("Tab")
        match page.evaluate(f"{focused}.type"):
            case "submit":
                return page.keyboard.press("Enter")
            case "textarea":
                page.keyboard.press("x")
            case "radio":
                page.keyboard.press("Space")
                while not page.evaluate(f"{focused}.value").startswith(RIGHT_ANSWERS):
                    page.keyboard.press("ArrowDown")
    pytest.fail("Tab does not reach a button")


def fill_in_by_touch(page):
    for label in page.locator("fieldset label").all():
        if label.inner_text().startswith(RIGHT_ANSWERS):
            label.tap()
    for area in page.locator("textarea").all():
        area.tap()
        page.keyboard.insert_text("x")  # as a keyboard on the screen does
    page.locator(".buttons button").first.tap()


def take_part(page, folder, device, look=lambda: None):
    """Go to the last screen, calling `look` at each. Check what was recorded, and return the screens' texts."""
    tasks = tomllib.loads((folder / "experiment.toml").read_text("utf-8"))["tasks"]
    drawings = {name: task["maze"].replace("time: 600", "") for name, task in tasks.items() if "maze" in task}
    texts, played = [], []
    while not texts or "completion code" not in texts[-1]:
        wait_until(page, SCREEN)
        texts.append(page.evaluate("document.querySelector('.screen').innerText"))
        look()
        page.evaluate("document.querySelector('.screen').classList.add('seen')")
        if "completion code" not in texts[-1]:
            (fill_in_by_touch if device == "touch" else fill_in_by_keys)(page)
        if texts[-1].endswith("Start"):
            route = maze_route(drawings[shown_maze(page, drawings)]) if drawings else tower_route(*shown_tower(page))
            look()
            played += play(page, route, device)
    assert "Your completion code is TESTCODE" in texts[-1]
    steps = planfit.export_experiment(folder, folder / "study", practice=True).steps
    assert_recorded(steps, played)
    assert not steps["impossible_times"].any()
    return texts


@pytest.mark.parametrize("kind", KINDS)
def test_by_keys_alone(kind, visit, tmp_path):
    with Server(experiment(kind, tmp_path, SHORT[kind])) as server:
        texts = take_part(visit(server.url), tmp_path, "keyboard")
    assert [text for text in texts if "Thank you" in text] == texts[-1:]
    assert [text.split()[0] for text in texts if "The practice is over" in text] == ["1"]


@pytest.mark.parametrize("size", ["phone", "sideways"])
@pytest.mark.parametrize("kind", KINDS)
def test_by_touch_with_boards_that_fit_and_no_serious_barrier(kind, size, visit, node_modules, tmp_path):
    def look():
        found = page.evaluate("axe.run()")
        assert found["passes"]
        assert not [rule for rule in found["violations"] if rule["impact"] in ("serious", "critical")]
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
        if page.locator(".planfit-trial").count():
            assert page.evaluate("document.documentElement.scrollHeight <= innerHeight")
            assert page.locator(".ball, .cell").first.bounding_box()["width"] >= {"tower": 40, "rescue": 28}[kind]

    with Server(experiment(kind, tmp_path, SHORT[kind])) as server:
        page = visit(server.url, size)
        page.evaluate((node_modules / "axe-core/axe.min.js").read_text("utf-8"))
        take_part(page, tmp_path, "touch", look)


class FirefoxPage:
    """The little of Playwright's page that the players use. Playwright itself drives only its own build of Firefox."""

    def __init__(self, driver):
        self.driver = driver
        self.keyboard, self.mouse = SimpleNamespace(press=self.press), SimpleNamespace(click=self.click)

    def evaluate(self, expression):
        return self.driver.execute_script(f"return {expression}")

    def press(self, key):
        code = getattr(webdriver.Keys, key.upper().replace("ARROW", "ARROW_"), key)
        webdriver.ActionChains(self.driver).send_keys(code).perform()

    def click(self, x, y):
        actions = webdriver.ActionChains(self.driver, duration=0)
        actions.w3c_actions.pointer_action.move_to_location(int(x), int(y)).click()
        actions.perform()


@pytest.fixture
def firefox(program):
    options = webdriver.FirefoxOptions()
    options.binary_location = program("firefox-esr", "firefox")
    options.add_argument("-headless")
    options.enable_bidi = True
    with webdriver.Firefox(options, webdriver.FirefoxService(program("geckodriver"))) as driver:
        driver.script.pin(f"() => {{ {STOPWATCH} }}")
        yield driver


@pytest.mark.parametrize(("kind", "device"), [("tower", "mouse"), ("rescue", "keyboard")])
def test_at_full_length_in_firefox(kind, device, firefox, tmp_path):
    with Server(experiment(kind, tmp_path, [])) as server:
        firefox.get(f"{server.url}?PROLIFIC_PID=fox")
        take_part(FirefoxPage(firefox), tmp_path, device)
    assert planfit.experiment_status(tmp_path)["solved"].tolist() == [{"tower": 39, "rescue": 10}[kind]]
