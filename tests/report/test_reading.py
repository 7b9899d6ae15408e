"""What a reader could misread, or fail to find."""

import re
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest

import planfit
from planfit.models.registry import GROUPS, suited_models
from planfit.report import charts, figures, people
from planfit.report.weights import with_meanings


def test_the_two_depths_are_told_apart(read, report):
    text = read(report).inner_text("#depths")
    first, second = (report.tables[f"{name}_user_profiles"]["depth"] for name in ("replanner", "proact"))
    assert f"correlate at {first.corr(second):.2f}" in text.replace("\N{MINUS SIGN}", "-")
    assert "length of a trial's first plan" in text and "Not checked The depth of the lookahead" in text
    assert "A move is two steps, so halve" in text and "A move is two steps: picking" in report.html


def test_proacts_table_has_the_means_that_its_chart_shows(report):
    encodings = pd.DataFrame({"participant": [*"aaab"], "task": [*"xyzx"], "depth": [2, 4, np.nan, 1]})
    profiles = pd.DataFrame({"participant": [*"ba"], "depth_profile": 0, "depth": [3.5, 5.5]})
    assert people.with_trial_means(profiles, encodings)["mean_depth_of_trials"].tolist() == [1, 3]
    chart = figures.depth_distribution(encodings.assign(depth_highest=4))
    assert chart["participants"].tolist() == [0.5, 0, 0.5, 0, 0]
    assert report.html.count("<button>Mean depth of trials") == 2


@pytest.mark.parametrize("size", ["laptop", "phone"])
def test_a_person_is_found_placed_and_ringed(read, report, size):
    parameters = report.diagnosis.parameters
    marked = parameters.assign(verdict=np.where(parameters["parameter"] == "noise", "withheld", "reliable"))
    made = planfit.make_report(report.comparison, diagnose=replace(report.diagnosis, parameters=marked))
    page = read(made, size)
    ranked = report.tables["replanner_user_profiles"].sort_values("pause", ascending=False)["participant"]
    page.get_by_label("Find a participant").fill(who := ranked.iloc[2])
    page.reload()
    places = {"Pause": "3 of 12", "Noise": "none: withheld"}
    for measure, place in places.items():
        assert page.locator("#p-rows tr", has_text=measure).locator("td").last.inner_text() == place
    assert set(page.locator("tr.found td:first-child").all_text_contents()) == {who}
    assert "Noise (withheld)" in made.figures["replanner_user_noise"]

    svg = made.figures["replanner_user_pause"]
    width = float(re.search(r'viewBox="0 0 (\S+)', svg)[1])
    dots = re.findall(r'<use [^>]* x="(\S+)" y="(\S+)" style="fill: #0072b2', svg)
    image, ring = (page.locator(f"#figure-replanner_user_pause {part}").bounding_box() for part in ("img", "span"))
    centre = [ring["x"] + ring["width"] / 2 - image["x"], ring["y"] + ring["height"] / 2 - image["y"]]
    np.testing.assert_allclose(centre, np.array(dots[-3], float) * image["width"] / width, atol=1.5)

    page.get_by_label("Find a participant").fill("nobody")
    assert "No participant" in page.inner_text("#p-status") and not page.locator(".found, .found-point").count()


def test_the_viewer_keeps_its_place_over_a_reload(read, report):
    page = read(report)
    for picker in ("person", "trial", "model"):
        page.select_option(f"#v-{picker}", index=2)
    page.click("#v-next")
    before = [page.input_value(f"#v-{picker}") for picker in ("person", "trial", "model", "slider")]
    page.get_by_role("link", name="Methods").click()
    page.reload()
    page.locator("#v-app").wait_for()
    assert [page.input_value(f"#v-{picker}") for picker in ("person", "trial", "model", "slider")] == before


def test_a_phone_shows_next_with_the_board_and_the_probabilities(read, report):
    page = read(report, "phone")
    page.locator(".stepper").evaluate("stepper => stepper.scrollIntoView()")
    for part in ("#v-next", "#v-board", "#v-options"):
        box = page.locator(part).bounding_box()
        assert box["y"] > 40 and box["y"] + box["height"] < page.viewport_size["height"]
    page.locator("#v-source").evaluate("source => source.scrollIntoView({block: 'center'})")
    assert page.locator("#v-next").bounding_box()["y"] > 40


ONE_WAY = """(define (domain roads) (:predicates (at ?place) (road ?from ?to))
  (:action go :parameters (?from ?to) :precondition (and (at ?from) (road ?from ?to))
    :effect (and (not (at ?from)) (at ?to))))"""
TRAP = """(define (problem trap) (:domain roads) (:objects a b c x y)
  (:init (at START) (road a b) (road b c) (road b x) (road x y) (road y x)) (:goal (at c)))"""


def trapped(trials=None):
    """From b, the way to x is a dead end. The task `lost` starts there."""
    tasks = planfit.TaskSet.from_texts(
        ONE_WAY, {"trap": TRAP.replace("START", "a"), "lost": TRAP.replace("START", "x")}
    )
    rows = [
        ("p", trial, task, step, f"(go {start} {end})")
        for trial, (task, path) in enumerate([("trap", "abxy"), ("trap", "abc"), ("lost", "xy")], 1)
        for step, (start, end) in enumerate(pairwise(path), 1)
    ]
    return planfit.study_of(
        tasks, pd.DataFrame(rows, columns=["participant", "trial", "task", "step", "action"]), trials
    )


def test_dead_ends_unsolvable_tasks_and_forced_moves_are_marked(read, no_figures):
    page = read(planfit.make_report(trapped(), "chance", folds=2))
    assert ["unsolvable" in text for text in page.locator("#v-trial option").all_text_contents()] == [0, 0, 1]

    def walk(trial, frames):
        page.select_option("#v-trial", index=trial)
        for _ in range(frames):
            yield page.inner_text("#v-stuck")
            page.keyboard.press("ArrowRight")

    page.locator("#v-next").focus()
    assert list(walk(0, 4)) == ["", "", "Dead end", "Dead end"]
    assert (list(walk(1, 3)), list(walk(2, 2))) == ([""] * 3, ["Unsolvable task"] * 2)
    page.select_option("#v-trial", index=1)
    assert page.inner_text("#v-options .value") == "100%, forced"
    page.click("#v-next")
    assert page.locator("#v-options .label").all_text_contents() == ["(go b c)✓ chosen", "(go b x)leads to a dead end"]


def test_trials_without_steps_are_counted_alike_everywhere(no_figures):
    outcomes = ["gave-up", "solved", "gave-up", "restarted", "gave-up", "timed-out"]
    trials = pd.DataFrame({"participant": "p", "trial": range(1, 7), "task": "trap", "outcome": outcomes})
    trials.loc[2, "task"] = "lost"
    made = planfit.make_report(trapped(trials), "chance", folds=2)
    sentence = "The study lists 3 more trials without a step. Standard scores count 2 of them"
    assert sentence in made.findings[0] and made.html.count(sentence) == 2
    assert "<td>Had no step<td>3<" in made.html and "<dt>Trials with steps</dt><dd>3<" in made.html
    assert made.tables["participant_scores"]["trials"].item() == 3 + 2 and "two steps" not in made.html


@pytest.mark.parametrize("size", ["laptop", "phone"])
def test_a_focused_heading_is_clear_of_the_pinned_column(read, report, size):
    page = read(report, size)
    headings = page.locator("#table-participant_scores th button")
    headings.last.focus()
    for _ in range(headings.count() - 2):
        page.keyboard.press("Shift+Tab")
        pinned = headings.first.bounding_box()
        assert page.locator(":focus").bounding_box()["x"] >= pinned["x"] + pinned["width"] - 1


@pytest.mark.parametrize("cap", [9, 45, 46, 83])
def test_the_last_bar_holds_what_its_label_says(cap):
    steps = pd.Series([*range(1, cap), *[cap] * 200, 500])
    axes = charts.length_figure(steps, "").axes[0]
    least = int(re.search(r"(\d+) or more", axes.get_xlabel())[1])
    assert axes.patches[-1].get_height() == (steps >= least).sum()


def test_a_model_keeps_its_colour_at_any_rank(report, study, rescuers, mst):
    def colours(*names):
        lines = charts.calibration_figure(report.tables["calibration"], names, "").axes[0].lines[1:]
        return {name: line.get_color() for name, line in zip(names, lines, strict=True)}

    assert colours("proact", "chance").items() < colours("chance", "replanner", "optimal", "proact").items()
    for tasks in (study.tasks, rescuers.tasks, mst(1).tasks):
        styles = charts.line_styles(suited_models(tasks, GROUPS["default"]))
        assert len({style["color"] for style in styles.values()}) == len(styles)


def test_every_cue_and_feature_is_explained(report, rescuers):
    for row in report.tables["replanner_weights"].itertuples():
        target, cue = row.meaning.split(": ")
        assert target != row.acts_on and cue != row.cue
    navigator = planfit.make_model("navigator").fit(rescuers)
    weights = with_meanings(navigator.tables(rescuers)["weights"], navigator).set_index("feature")["meaning"]
    assert weights.is_unique and "begins in the same direction" in weights["log ways that start alike"]
    assert weights["log steps x first leg"] == "how the liking for far options changes on a trial's first leg"
