"""Rescue studies from typed paths."""

import pandas as pd

import planfit

_WAYS = {"u": "(move up", "d": "(move down", "l": "(move left", "r": "(move right", "!": "(rescue"}


def rescue_study(folder, maze, *paths, time_ms=None):
    """A path has u, d, l and r for moves and ! for a rescue. Rooms are explored when seen. Step n takes 100 + n ms."""
    planfit.write_mazes(folder, {"m": planfit.parse_maze(maze)})
    tasks, rows = planfit.load_tasks(folder), []
    for person, path in enumerate(paths):
        play, actions = tasks.play("m"), []
        for key in path.replace(" ", ""):
            for wanted in (_WAYS[key], *["(explore"] * 3):
                for action in [option for option in play.options if option.startswith(wanted)][:1]:
                    play.act(action)
                    actions.append(action)
        rows += [(f"p{person}", 1, "m", n, action, time_ms or 100 + n) for n, action in enumerate(actions, start=1)]
    return planfit.study_of(
        tasks, pd.DataFrame(rows, columns=["participant", "trial", "task", "step", "action", "time_ms"])
    )
