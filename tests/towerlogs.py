"""Tower studies from typed clicks."""

import pandas as pd

import planfit

START, GOAL = "a b|c|", "a|c b|"  # one ball move, from the left peg to the middle one


def tower_study(*played, trials=None, whole_moves=False, **columns):
    """Each trial is a person, a trial number and the pegs clicked, such as "01". Step n takes n seconds."""
    tower = planfit.Tower(whole_moves=whole_moves)
    problem = tower.problem("t", planfit.read_board(START), planfit.read_board(GOAL))
    tasks, rows = planfit.TaskSet.from_texts(tower.domain(), {"t": problem}), []
    for number, (person, trial, clicks) in enumerate(played):
        play, own = tasks.play("t"), {name: values[number] for name, values in columns.items()}
        for step, pegs in enumerate(clicks.split() if whole_moves else clicks.replace(" ", ""), start=1):
            action = next(option for option in play.options if tower.pegs_of(option) == tuple(map(int, pegs)))
            play.act(action)
            ids = {"participant": person, "trial": trial, "task": "t", "step": step}
            rows.append(ids | {"action": action, "time_ms": 1000 * step} | own)
    logged = None if trials is None else pd.DataFrame(trials, columns=["participant", "trial", "task", "outcome"])
    return planfit.Study(tasks, pd.DataFrame(rows), logged)


def cells(table, *columns):
    """The rows of some columns as tuples, with None in empty cells."""
    part = table[list(columns)]
    return list(part.astype(object).where(part.notna(), None).itertuples(index=False, name=None))
