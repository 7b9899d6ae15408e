import numpy as np

from planfit import PlanfitError, RescueTask, parse_maze

# Room 1 has two cells and is seen from r3c1; room 2 has one cell and is seen from r3c6.
TWO_ROOMS = """time: 20
V#####
?####?
..S...
"""


def task_of(text):
    return RescueTask.of(parse_maze(text))


def scribbled_maze(seed, rooms=(2, 4)):
    """Signs thrown on a small grid, which gives open halls, odd rooms and rooms in view together or from the start."""
    random = np.random.default_rng(seed)
    while True:
        signs = random.choice(list("#.?V"), (4, 6), p=[0.3, 0.48, 0.12, 0.1])
        signs[random.integers(4), random.integers(6)] = "S"
        try:
            maze = parse_maze("\n".join(map("".join, signs)))
        except PlanfitError:
            continue
        if rooms[0] <= len(maze.rooms) <= rooms[1]:
            return maze
