import json

import pandas as pd
import pytest

from planfit.errors import PlanfitError
from planfit.importers.sokoban_keys import read_sokoban_keys

LEVELS = {"07": {"map": [[8] * 6, [8, 5, 4, 1, 7, 8], [8] * 6]}}
KEYS = """person,level,order,step,t_ms,key,effect
001,07,0,0,50,up,ignored
001,07,0,1,100,space,show
001,07,0,2,400,up,blocked
001,07,0,3,1000,right,walk
001,07,0,4,1200,down,blocked
001,07,0,5,1500,reset,reset
001,07,0,6,5000,space,show
001,07,0,7,5200,right,walk
001,07,0,8,5250,space,ignored
001,07,0,9,5300,right,push
001,07,0,10,5400,left,ignored
002,07,0,0,10,space,show
002,07,0,1,710,give_up,give_up
002,07,1,0,20,space,show
002,07,1,1,60,right,walk
"""


@pytest.fixture
def read(tmp_path):
    def read_texts(keys=KEYS, levels=None):
        (tmp_path / "keys.csv").write_text(keys)
        (tmp_path / "levels.json").write_text(levels or json.dumps(LEVELS))
        return read_sokoban_keys(tmp_path)

    return read_texts


def test_keys_become_trials_and_steps(read):
    study = read()
    walk, push = "(move right r2c2 r2c3)", "(push right r2c3 r2c4 r2c5)"
    assert study.steps.to_numpy().tolist() == [
        ["001", 1, "07", 1, walk, 900, 1],
        ["001", 2, "07", 1, walk, 200, 2],
        ["001", 2, "07", 2, push, 100, 2],
        ["002", 2, "07", 1, walk, 40, 1],
    ]
    assert study.trials.fillna(-1).to_numpy().tolist() == [
        ["001", 1, "07", "restarted", 500],
        ["001", 2, "07", "solved", -1],
        ["002", 1, "07", "gave-up", 700],
        ["002", 2, "07", "", -1],
    ]
    assert study.settings["source_rows"] == {
        "actions": 4, "starts of trials": 4, "clicks or keys outside a trial": 3, "clicks or keys that move nothing": 2,
        "give-ups": 1, "restarts": 1,
    }  # fmt: skip


def test_the_order_of_rows_does_not_matter(read):
    header, *rows = KEYS.splitlines()
    pd.testing.assert_frame_equal(read("\n".join([header, *reversed(rows)])).steps, read().steps)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("1000,right,walk", "1000,right,push", "row 5: the effect is 'push', but .* gives 'walk'"),
        ("1000,right", "1000,east", "row 5: key is 'east'"),
        ("1000,right", "soon,right", "row 5: t_ms is 'soon'"),
        ("1000,right", "300,right", "row 5: t_ms runs backwards"),
        ("07,0,3", "08,0,3", "row 5: level is '08'"),
        ("07,0,3", "07,0,2", "row 5: step is '2'"),
    ],
)
def test_a_bad_row_is_named(read, old, new, message):
    with pytest.raises(PlanfitError, match=rf"keys\.csv, {message}"):
        read(KEYS.replace(old, new))


def test_a_file_without_keys_is_refused(read):
    with pytest.raises(PlanfitError, match="no rows under its header"):
        read(KEYS.splitlines()[0])


@pytest.mark.parametrize("levels", ["{", "[]", '{"07": {"map": [[9]]}}', json.dumps({"../07": LEVELS["07"]})])
def test_bad_levels_are_named(read, levels):
    with pytest.raises(PlanfitError, match=r"levels\.json"):
        read(levels=levels)


def test_the_public_data_lose_no_action_and_no_time(public_data):
    study = read_sokoban_keys(public_data / "sokoban")
    keys = pd.read_csv(public_data / "sokoban/keys.csv")
    count, outcomes = keys["effect"].value_counts(), study.trials["outcome"].value_counts()
    assert (study.trials["participant"].nunique(), len(study.problems)) == (95, 23)
    assert (len(study.steps), len(study.trials)) == (count["walk"] + count["push"], count["show"])
    assert (outcomes["restarted"], outcomes["gave-up"]) == (count["reset"], count["give_up"])
    effective = keys[~keys["effect"].isin(["blocked", "ignored"])]
    times = effective.groupby((effective["effect"] == "show").cumsum())["t_ms"]
    assert study.steps["time_ms"].sum() + study.trials["final_pause_ms"].sum() == (times.last() - times.first()).sum()
