import json
import math
import random
import traceback
from itertools import pairwise

import pytest

import planfit
from planfit.importers.positions import FARTHER, NEXT_CELL, OFF_THE_FLOOR, SAME_CELL, GridPath
from planfit.puzzles.grid import beside, connected

NAME = "Zebedee"
MAP = "".join(f"{row}{',W' * 19}\n" for row in ["S,,W,,VV", ",G,D,,", "V,,W,V,", *["W,W,W,W,W"] * 21])


def write_run(folder, player, maze, samples, **changes):
    """Each sample is x, z, the clock, and the victims of each kind saved so far."""
    keys = ("x", "z", "time", "reward_v", "reward_vv")
    steps = {str(number): dict(zip(keys, sample, strict=False)) for number, sample in enumerate(samples)}
    (runs := folder / "trajectories/24by24/_done").mkdir(parents=True, exist_ok=True)
    (folder / "maps").mkdir(exist_ok=True)
    (folder / f"maps/{maze}.csv").write_text(MAP)
    file = runs / f"_player{player} {NAME}_{maze}.json"
    file.write_text(json.dumps({"map": f"{maze}.csv", "player": NAME, "steps": steps} | changes))
    return file


RUN = [
    (0.5, 0.5, "T23595"),
    (0.9, 0.6, "T23595"),
    (1.1, 1.9, "T00000"),  # cuts a corner, nearer to the cell below
    (2.5, 0.5, "T00000"),  # in a wall
    (2.5, 1.5, "T00001"),
    (3.5, 1.5, "T00001", 1),  # the victim in the room, though the one in the hall is within reach too
]


def test_a_run_by_hand(tmp_path):
    write_run(tmp_path / "Code/genesis-components/tom-minecraft/gridworld", 7, "test1", RUN)
    study = planfit.import_study("minecraft-rescue", tmp_path, worth=3)
    assert study.tasks.drawings["test1"].replace("#" * 19, "").startswith("time: 600\nworth: 3\nS.#?C\n..D??\nV.#V?\n")
    assert study.steps[["action", "clock_ms", "filled_in"]].to_numpy().tolist() == [
        ["(explore r1c1 room2)", 0, False],
        ["(move down r1c1 r2c1)", 10_000, True],
        ["(move right r2c1 r2c2)", 10_000, False],
        ["(move right r2c2 r2c3)", 20_000, False],
        ["(explore r2c3 room1)", 20_000, False],
        ["(move right r2c3 r2c4)", 20_000, False],
        ["(move down r2c4 r3c4)", 20_000, True],
        ["(rescue r3c4 room1)", 20_000, False],
    ]
    assert study.steps["time_ms"].isna().all()
    assert study.settings["source_rows"] == {SAME_CELL: 2, NEXT_CELL: 2, FARTHER: 1, OFF_THE_FLOOR: 1}
    assert study.options.query("chosen == 1")["option"].tolist() == ["(look r2c3)", "(rescue r3c4)"]


def test_trials_are_in_the_order_played_past_midnight_and_a_misfit_is_listed(tmp_path):
    write_run(tmp_path, 7, "test2", RUN)
    write_run(tmp_path, 7, "test1", [(0.5, 0.5, "T00100"), (2.5, 1.5, "T00101")])
    write_run(tmp_path, 7, "test3", [(1.5, 0.5, "T00200", 0, 2)])
    study = planfit.import_study("minecraft-rescue", tmp_path)
    assert study.trials["task"].tolist() == ["test2", "test1"]
    assert study.set_aside[["task", "reason"]].to_numpy().tolist() == [["test3", "a rescue has no victim within reach"]]
    assert sum(study.settings["source_rows"].values()) == len(RUN) + 2 + 1


def test_no_name_reaches_the_study_or_the_output(cli, tmp_path):
    write_run(tmp_path / "source", 7, "test1", RUN)
    run = cli("import", "minecraft-rescue", tmp_path / "source", "--out", tmp_path / "study")
    files = [file for file in (tmp_path / "study").rglob("*") if file.is_file()]
    assert run.status == 0 and len(files) >= 6
    assert NAME.lower() not in "".join([str(run), *(f"{file}{file.read_text()}" for file in files)]).lower()


FAULTS = {
    "cut short": lambda file: file.write_text(file.read_text()[:-9]),
    "no text": lambda file: file.write_bytes(b"\x81\x00\xff" * 9),
    "a folder": lambda file: (file.unlink(), file.mkdir()),
    "a broken link": lambda file: (file.unlink(), file.symlink_to("nowhere")),
    "no number": lambda file: file.rename(file.with_name(f"{NAME}.json")),
    "named map": lambda file: file.write_text(file.read_text().replace("test1.csv", f"{NAME}.csv")),
    "named place": lambda file: file.write_text(file.read_text().replace("0.9", f'"{NAME}"')),
    "no place": lambda file: file.write_text(file.read_text().replace("0.9", "NaN")),
    "a wider map": lambda file: (file.parents[3] / "maps/test1.csv").write_text(MAP.replace("\n", ",\n")),
    "no map": lambda file: (file.parents[3] / "maps/test1.csv").unlink(),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_no_name_reaches_an_error(fault, tmp_path):
    FAULTS[fault](write_run(tmp_path, 7, "test1", RUN))
    with pytest.raises(planfit.PlanfitError, match=r"player 7 in test1|lacks a player's number|test1\.csv") as caught:
        planfit.import_study("minecraft-rescue", tmp_path)
    assert NAME.lower() not in "".join(traceback.format_exception(caught.value)).lower()


def test_a_run_given_as_the_source_is_not_quoted(cli, tmp_path):
    run = cli("import", "minecraft-rescue", write_run(tmp_path, 7, "test1", RUN), "--out", tmp_path / "study")
    assert run.status == 2 and NAME not in str(run)


@pytest.mark.parametrize("seed", range(5))
def test_any_positions_give_a_legal_walk_that_meets_each_by_a_shortest_route(seed):
    rng = random.Random(seed)
    floor = connected((4, 4), {(r, c) for r in range(1, 9) for c in range(1, 9) if rng.random() < 0.75})
    path, cells = GridPath(floor, (4, 4)), [(4, 4)]
    for _ in range(60):
        point = rng.uniform(-1, 9), rng.uniform(-1, 9)
        target, moves = tuple(math.ceil(part) for part in point), path.follow(point)
        reached, steps = {cells[-1]}, 0
        while target in floor and target not in reached:
            reached, steps = {to for cell in reached for to in beside(cell)} & floor, steps + 1
        cells += [move.to for move in moves]
        assert len(moves) == steps and (cells[-1] == target or target not in floor)
    assert all(to in beside(cell) and to in floor for cell, to in pairwise(cells))
    assert path.samples.total() == 60


def test_every_sample_and_rescue_of_the_public_data_is_accounted_for(public_data):
    source = public_data / "minecraft-rescue"
    study = planfit.import_study("minecraft-rescue", source, worth=2)
    runs = {file.stem: json.loads(file.read_text()) for file in source.rglob("*.json")}
    assert sum(study.settings["source_rows"].values()) == sum(len(run["steps"]) for run in runs.values())
    assert len(study.trials) == len(runs)
    for (person, task), steps in study.steps.groupby(["participant", "task"]):
        run = next(run for name, run in runs.items() if f"player{person} " in name and name.endswith(task))
        saved = [action.split()[1] for action in steps["action"] if action.startswith("(rescue")]
        worths = [study.tasks.mazes[task].task.victims[cell] for cell in saved]
        assert (worths.count(1), worths.count(2)) == (run["reward_v"], run["reward_vv"])
