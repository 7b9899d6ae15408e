import numpy as np
import pandas as pd
import pytest
from mazewalks import rescue_study

import planfit
from planfit.models.mazes.values import too_late

#        c1234567
MAZE = """time: 20
V?#.#?#
.##.#V#
...S..#
"""


def decisions_of(study):
    rows = study.options.groupby(["participant", "step"])
    return [(step, list(group["option"]), group["option"][group["chosen"] == 1].item()) for (_, step), group in rows]


def test_a_path_becomes_decisions_whatever_the_route(tmp_path):
    # The person wanders up a blind alley, looks right, leaves that victim, looks left, and is stopped on the way back.
    study = rescue_study(tmp_path, MAZE, "uudd rr lllll r")
    assert decisions_of(study) == [
        (1, ["(look r3c1)", "(look r3c6)"], "(look r3c6)"),
        (8, ["(rescue r2c6)", "(look r3c1)"], "(look r3c1)"),
    ]
    assert study.decisions.time_ms.tolist() == [101, 107 + 108]
    assert (study.summary()["unfinished_legs"], study.summary()["forced_legs"]) == (1, 0)


def test_a_skipped_victim_stays_an_option_and_a_last_one_is_no_choice(tmp_path):
    study = rescue_study(tmp_path, MAZE, "rr lllll uu! dd rrrrr u!")
    assert decisions_of(study)[2] == (10, ["(rescue r1c1)", "(rescue r2c6)"], "(rescue r1c1)")
    assert (len(study.decisions), study.summary()["forced_legs"], study.trials["solved"][0]) == (3, 1, True)


def test_people_who_wander_stop_short_or_overrun_the_clock_break_no_fit(tmp_path):
    study = rescue_study(tmp_path, MAZE, "ud" * 22 + "lll uu! dd rrrrr", "u", "rr u!", "lll rrrrr", time_ms=400)
    table = planfit.compare(study, "all", split="decisions", folds=2).models
    assert (study.summary()["late_trials"], np.bincount(study.decisions.participant)[0]) == (1, 2)
    assert len(table) == 11 and np.isfinite(table["log_likelihood"]).all()


def test_a_maze_study_reads_back_with_its_drawings(tmp_path):
    study = rescue_study(tmp_path / "tasks", MAZE, "rr lllll")
    study.save(tmp_path / "copy")
    assert (tmp_path / "copy/mazes/m.txt").read_text() == MAZE
    pd.testing.assert_frame_equal(planfit.load_study(tmp_path / "copy").options, study.options)
    with pytest.raises(planfit.PlanfitError, match="proact needs fully observed tasks"):
        planfit.make_model("proact").fit(study)


def test_mirrors_rotations_and_listed_copies_are_one_family(tmp_path):
    rows = MAZE.splitlines()[1:]
    drawings = {
        "a": rows,
        "mirror": [row[::-1] for row in rows],
        "turned": ["".join(column) for column in zip(*rows, strict=True)],
        "longer": [row + "." for row in rows[:2]] + ["...S...."],
        "other": ["V.#.V", "#.S.#"],
    }
    planfit.write_mazes(tmp_path, {name: planfit.parse_maze("\n".join(lines)) for name, lines in drawings.items()})
    tasks = planfit.load_tasks(tmp_path)
    assert len(set(map(tasks.family, tasks.problems))) == 3
    (tmp_path / "study.toml").write_text('copy_of = {longer = "mirror"}')
    tasks = planfit.load_tasks(tmp_path)
    assert [name for name in drawings if tasks.family(name) != tasks.family("a")] == ["other"]


@pytest.mark.parametrize(("experiment", "trials", "aside", "chance"), [(1, 3836, 14, -43.60), (4, 2486, 19, -61.06)])
def test_kryven_mst_accounts_for_every_trial_and_has_the_authors_decisions(experiment, trials, aside, chance, mst):
    study = mst(experiment)
    assert (len(study.trials) + len(study.set_aside), len(study.set_aside)) == (trials, aside)
    theirs = study.choices["in_authors_fits"].to_numpy(bool)
    people = study.choices["participant"][theirs].nunique()
    assert -np.log(study.decisions.option_count[theirs]).sum() / people == pytest.approx(chance, abs=0.005)
    assert len(set(map(study.tasks.family, study.tasks.problems))) == {1: 20, 4: 16}[experiment]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("3\n2\n502\n", "has 1 rows"),
        ("3\n1\n592\n", "line 3"),
        ("3\n1\n532\n", "can be reached"),
        ("hello", "not a maze"),
    ],
)
def test_a_bad_search_maze_is_explained(text, message):
    with pytest.raises(planfit.PlanfitError, match=message):
        planfit.parse_search_maze(text, "maze.txt")


def test_on_a_victims_cell_the_pause_is_hidden_whatever_is_chosen(tmp_path):
    study = rescue_study(tmp_path, "S.V\n##.\n##V\n", "rr !", "rr dd!")
    assert study.choices["option"].tolist() == ["(rescue r1c3)", "(rescue r3c3)"]
    assert np.isnan(study.decisions.time_ms).all()


def test_a_study_sets_its_own_pace_and_is_told_when_it_should(tmp_path, caplog):
    rescue_study(tmp_path / "tasks", MAZE.replace("20", "1"), "rr", "lll", time_ms=100).save(tmp_path / "study")
    assert "Add step_time = 0.1 and k = 20 to study.toml" in caplog.text

    def too_late_at_the_start():
        study = planfit.load_study(tmp_path / "study")
        return too_late(study.tasks.junctions[study.decisions.position[0]]).tolist()

    assert too_late_at_the_start() == [True, False]
    with (tmp_path / "study/study.toml").open("a") as file:
        file.write("step_time = 0.1\n")
    assert too_late_at_the_start() == [False, False]


def test_time_on_an_explore_row_joins_the_next_pause(tmp_path):
    study = rescue_study(tmp_path, MAZE, "rr lllll")
    assert study.decisions.time_ms.tolist() == [101, 103 + 104]
    assert study.choices["option"].tolist() == ["(look r3c6)", "(look r3c1)"]
