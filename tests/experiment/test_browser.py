import tomllib

import pandas as pd
from experiment_load import Server
from lab import COMPLETION, TOWER, TOWER_MOVES, standard_experiment, write_experiment
from players import (
    LEAST_PAUSE_MS,
    assert_recorded,
    finish_small,
    maze_route,
    play,
    press,
    shown_maze,
    shown_tower,
    tower_route,
    wait_until,
)

import planfit

QUICK = ("feedback_ms = 1000", "feedback_ms = 0")
CORRIDORS = """
kind = "rescue"
title = "Corridors"
consent = { text = "May we?" }
timing = { feedback_ms = 0 }
pages = [{ type = "trials", tasks = ["long", "short"] }]
[tasks]
long = { maze = "time: 600\\nV###?\\n..S.." }
short = { maze = "V?\\nS#" }
"""


def own_rows(page, server, out):
    name = page.locator(".id").inner_text().split()[-1]
    steps = planfit.export_experiment(server.folder, out).steps
    return steps[steps["participant"] == name]


def test_the_tower_experiment_from_consent_to_a_comparison(visit, cli, tmp_path):
    folder = standard_experiment("tower", tmp_path / "tower", QUICK)
    with Server(folder) as server:
        page = visit(f"{server.url}?PROLIFIC_PID=secret-id&STUDY_ID=s&SESSION_ID=x", "phone")
        press(page, "I agree")
        page.get_by_text("Plan your whole solution").wait_for()
        played = []
        for trial in range(41):
            if trial in (0, 2):
                press(page, "Continue")
            page.get_by_role("button", name="Start").wait_for()
            page.evaluate("document.activeElement.blur()")  # as a stray tap does
            page.keyboard.press("Space")
            device = {2: "touch", 3: "mouse"}.get(trial, "keyboard")
            played.append(play(page, tower_route(*shown_tower(page)), device, 150 if trial == 4 else LEAST_PAUSE_MS))
        press(page, "Submit")
        assert page.get_by_role("link").get_attribute("href") == COMPLETION
        assert cli("experiment", "export", folder, "--out", tmp_path / "study").status == 0
    study = planfit.load_study(tmp_path / "study")
    assert_recorded(study.steps, [step for trial in played[2:] for step in trial])
    assert study.steps.query("trial == 5")["time_ms"].min() >= 120
    assert study.trials["task"].nunique() == 39 and study.trials["solved"].all()
    assert len(cli("compare", tmp_path / "study", "--models", "chance,optimal", "--json").json["models"]) == 2
    written = [file.read_text() for file in (tmp_path / "study").rglob("*.*")]
    assert "secret-id" not in "".join([*written, server.log.read_text(), server.output])


def test_the_rescue_experiment_from_consent_to_a_comparison(visit, cli, tmp_path):
    # Long limits, so that a busy machine cannot run out of time.
    changes = QUICK, ("rescue_ms = 2000", "rescue_ms = 100"), ("maze = '''", "maze = '''\ntime: 600")
    folder = standard_experiment("rescue", tmp_path / "rescue", *changes)
    tasks = tomllib.loads((folder / "experiment.toml").read_text("utf-8"))["tasks"]
    drawings = {name: task["maze"].replace("time: 600", "") for name, task in tasks.items()}
    with Server(folder) as server:
        page = visit(server.url)
        press(page, "I agree")
        press(page, "Continue")
        played = []
        for trial in range(13):
            if trial == 3:
                page.get_by_label("To find the exit").check()
                page.get_by_label("A room that may").check()
                press(page, "Submit")
                assert page.get_by_text("That is not right").count() == 1
                page.get_by_label("To save as many").check()
                press(page, "Submit")
            press(page, "Start")
            route = maze_route(drawings[shown_maze(page, drawings)])
            if trial == 5:
                assert page.locator(".status").inner_text().startswith("Victims saved: 0\n3 of 10\nTime left: ")
            played += play(page, route, "mouse" if trial == 0 else "keyboard")
        page.get_by_label("How did you make your decisions").fill("Nearest room first")
        press(page, "Submit")
        page.get_by_label("A little").check()
        page.get_by_label("Did you ever decide").fill("No")
        press(page, "Submit")
        assert page.get_by_role("link").get_attribute("href") == COMPLETION
        steps = planfit.export_experiment(folder, tmp_path / "study", practice=True).steps
    assert_recorded(steps, played)
    rescues = steps[steps["action"].str.startswith("(rescue")]
    assert len(rescues) == "".join(drawings.values()).count("V") and set(rescues["time_ms"]) == {100}
    assert set(steps[steps["action"].str.startswith("(explore")]["time_ms"]) == {0}
    answers = pd.read_csv(tmp_path / "study/answers.csv")
    assert answers.query("question == 'goal'")["correct"].tolist() == [0, 1] and len(answers) == 8
    assert cli("check", tmp_path / "study", "--json").json["kind"] == "rescue"
    assert len(cli("compare", tmp_path / "study", "--models", "chance,nearest", "--json").json["models"]) == 2


def test_a_reload_keeps_the_clock_running_and_a_maze_ends_at_twice_its_width(visit, tmp_path):
    with Server(write_experiment(tmp_path / "rescue", CORRIDORS)) as server:
        page = visit(server.url)
        press(page, "I agree")
        press(page, "Start")
        route = maze_route("V###?\n..S..")
        play(page, route[:1])
        page.goto(f"{server.url}icon.svg")
        page.wait_for_timeout(2000)
        page.goto(server.url)
        wait_until(page, "isShown()")
        minutes, seconds = page.locator(".time-left").inner_text().split()[-1].split(":")
        assert 60 * int(minutes) + int(seconds) <= 598
        play(page, route[1:2])
        page.evaluate("dispatchEvent(new Event('blur'))")
        play(page, route[2:])
        press(page, "Start")
        page.get_by_text("Everything is saved").wait_for()
        moves = own_rows(page, server, tmp_path / "study")
    resumed = moves.query("reloaded == 1")
    assert resumed["action"].tolist() == ["(move left r2c2 r2c1)"]
    assert resumed["time_ms"].item() >= 2000
    assert resumed["lost_focus"].item() == 0
    assert moves.query("action == '(move up r2c1 r1c1)'")["lost_focus"].item() == 1
    trials = pd.read_csv(tmp_path / "study/trials.csv")
    assert trials[["outcome", "final_pause_ms"]].to_numpy().tolist() == [["solved", 0], ["timed-out", 4000]]


def test_play_goes_on_without_a_connection_and_the_link_waits_for_the_save(visit, server, tmp_path):
    page = visit(server.url)
    assert page.locator("h1").inner_text() == "Small <b>tower</b>"
    press(page, "I agree")
    press(page, "Start")
    page.route("**/api/events", lambda route: route.abort())
    played = play(page, TOWER_MOVES[:3])
    page.reload()  # with three moves unsent
    play(page, TOWER_MOVES[3:])
    finish_small(page, "=1+1 <img src=x onerror=alert(1)>")
    page.get_by_text("No connection").wait_for()
    assert page.get_by_role("link").count() == 0 and COMPLETION not in page.content()
    page.unroute("**/api/events")
    assert page.get_by_role("link").get_attribute("href") == COMPLETION
    steps = own_rows(page, server, tmp_path / "study")
    assert_recorded(steps[:3], played)
    assert steps["reloaded"].tolist() == [0, 0, 0, 1]
    assert ",'=1+1 <img" in (tmp_path / "study/answers.csv").read_text()
    page.reload()
    assert page.get_by_role("link").get_attribute("href") == COMPLETION


def test_a_second_tab_takes_over_and_a_draft_outlives_a_reload(visit, server, tmp_path):
    first = visit(server.url)
    press(first, "I agree")
    press(first, "Start")
    play(first, TOWER_MOVES[:2])
    wait_until(first, "JSON.parse(Object.values(localStorage)[0]).events.length === 0")
    second = first.context.new_page()
    second.goto(server.url)
    first.get_by_text("open in another tab").wait_for()
    play(second, TOWER_MOVES[2:])
    second.get_by_label("2", exact=True).check()
    press(second, "Submit")
    second.get_by_role("textbox").fill("half a thought")
    second.reload()
    assert second.get_by_role("textbox").input_value() == "half a thought"
    press(second, "Submit")
    assert own_rows(second, server, tmp_path / "study")["action"].tolist() == [action for _, action in TOWER_MOVES]


def test_an_input_that_changes_nothing_joins_the_next_pause(visit, server, tmp_path):
    page = visit(server.url)
    press(page, "I agree")
    press(page, "Start")
    played = play(page, [(2, "an empty peg"), *TOWER_MOVES], pause_ms=100)
    finish_small(page)
    steps = own_rows(page, server, tmp_path / "study")
    assert_recorded(steps, played[1:])
    assert steps["time_ms"].iloc[0] >= 200


def test_a_person_who_leaves_at_once_leaves_their_last_moves(visit, server):
    page = visit(server.url)
    press(page, "I agree")
    press(page, "Start")
    wait_until(page, "isShown()")
    # Without timers the page cannot send in its usual way.
    page.evaluate("""() => {
      window.setTimeout = () => {};
      for (const key of "1213") dispatchEvent(new KeyboardEvent("keydown", { key }));
    }""")
    page.goto(f"{server.url}icon.svg")
    for _ in range(300):
        if done := planfit.experiment_status(server.folder)["trials_done"].iloc[-1]:
            break
        page.wait_for_timeout(100)
    assert done == 1


def test_giving_up_ends_a_trial_with_a_ball_in_the_hand(visit, tmp_path):
    with Server(write_experiment(tmp_path, TOWER.replace("[timing]", "[timing]\ngive_up_after_s = 0.2"))) as server:
        page = visit(server.url, "phone")
        press(page, "I agree")
        press(page, "Start")
        play(page, TOWER_MOVES[:1], "touch")
        press(page, "Give up")
        finish_small(page)
        assert len(own_rows(page, server, tmp_path / "study")) == 1
    assert pd.read_csv(tmp_path / "study/trials.csv")["outcome"].tolist() == ["gave-up"]


def test_a_date_that_is_set_in_mid_trial_costs_nobody_their_link(visit, server):
    page = visit(server.url)
    press(page, "I agree")
    press(page, "Start")
    play(page, TOWER_MOVES[:2])
    page.add_init_script("const now = Date.now; Date.now = () => now() + 86_400_000;")
    page.reload()
    play(page, TOWER_MOVES[2:])
    finish_small(page)
    assert page.get_by_role("link").get_attribute("href") == COMPLETION
    assert planfit.experiment_status(server.folder)["impossible_times"].iloc[-1] == 0


def test_a_person_sees_edits_made_before_they_agree_and_none_after(visit, tmp_path):
    def edit(consent, start):
        write_experiment(tmp_path, TOWER.replace("May we?", consent) + f'[labels]\nstart = "{start}"')
        server.restart()

    with Server(write_experiment(tmp_path)) as server:
        page = visit(server.url)
        page.get_by_text("May we?").wait_for()
        edit("May we, please?", "Go")
        press(page, "I agree")
        page.get_by_text("May we, please?").wait_for()
        press(page, "I agree")
        page.get_by_role("button", name="Go").wait_for()
        edit("May we, please?", "Begin")
        page.reload()
        assert page.get_by_role("button").inner_text() == "Go"
    assert len(planfit.experiment_status(tmp_path)) == 1


def test_declining_stores_nothing(visit, server):
    before = len(planfit.experiment_status(server.folder))
    page = visit(f"{server.url}?PROLIFIC_PID=declined")
    press(page, "I do not agree")
    page.get_by_text("Nothing was stored").wait_for()
    assert page.evaluate("localStorage.length") == 0 and len(planfit.experiment_status(server.folder)) == before
