"""What the report says of each model, parameter and file, and the works that it cites."""

from typing import Any, NamedTuple

_PROACT = "ProAct: a lookahead to a depth that"
_MODELS = {
    "ensemble": "Boosted trees that correct the replanner. Built to predict, not to explain.",
    "replanner": "Keeps or renews a hidden plan at each step, and explains the action and the pause together.",
    "proact": f"{_PROACT} depends on the person and the task.",
    "user": f"{_PROACT} depends on the person.",
    "task": f"{_PROACT} depends on the task.",
    "vanilla": f"{_PROACT} is the same for all.",
    "proact-shuffled": "A control: ProAct with each pause replaced by a training pause of the same step number.",
    "cloning": "A small neural network that imitates people from the state, the goal and the pause.",
    "cloning-untimed": "A small neural network that imitates people from the state and the goal.",
    "optimal": "A rule: any action on a shortest way to the goal.",
    "no-undo": "A rule: any action that does not return to the previous state.",
    "optimal-no-undo": "A rule: an optimal action that undoes nothing, else any action that undoes nothing.",
    "optimal-open-loop": "A rule: one optimal plan from the start, and no guess once the person has left it.",
    "chance": "Every legal option is equally likely.",
    "navigator": "Weighs planned value, distance, cells revealed and direction, with weights for each person and maze.",
    "eu": "Expected utility: plans for the fewest expected steps to the exit.",
    "du": "Discounted utility: as expected utility, but later steps count less.",
    "pw": "Probability weighting: as expected utility, but with distorted chances of finding the exit.",
    "pw-du": "Probability weighting and discounting together.",
    "steps": "A heuristic: the nearest place that reveals something.",
    "cells": "A heuristic: the place that reveals the most cells.",
    "steps-cells": "A heuristic that trades the steps to a place against the cells that it reveals.",
    "linear": "Plans rescues by expected utility, with a cost that grows in step with time.",
    "hyperbolic": "Plans rescues by expected utility, with a hyperbolic cost of time.",
    "inverse-hyperbolic": "Plans rescues by expected utility, with an inverse hyperbolic cost of time.",
    "nearest": "A heuristic: the nearest room.",
    "largest": "A heuristic: the largest room.",
    "cells-per-step": "A heuristic: the most cells revealed for each step.",
    "keep-direction": "A heuristic: goes on in the same direction.",
    "horizon-constant": "Plans a fixed number of rooms ahead, with a linear cost of time.",
    "horizon-changing": "Plans a number of rooms ahead that changes as the time limit nears.",
}


def describe_model(model: Any) -> str:
    name = model.name if type(model).__module__.startswith("planfit.") else ""  # a user's may share a name of ours
    if name in _MODELS:
        return _MODELS[name]
    if name.removesuffix("-untimed") in _MODELS:
        return f"{_MODELS[name.removesuffix('-untimed')]} It ignores the pauses."
    if name.startswith("planner:"):
        return f"A rule: the first action of the plan that {name.removeprefix('planner:')} finds."
    return f"A model supplied for this study, of the class {type(model).__name__}."


class Parameter(NamedTuple):
    meaning: str
    unit: str = "Value"
    average: float | None = None
    """The value of the average person or task, where that is fixed."""


_FACTOR, _WEIGHT = ("Times the average", 1.0), ("Relative weight", 0.0)
PARAMETERS = {
    "depth": Parameter("how many steps ahead a plan reaches", "Steps"),
    "noise": Parameter("how loosely actions follow the plan", *_FACTOR),
    "pause": Parameter("the time that any action takes", *_FACTOR),
    "thinking": Parameter("the extra time that replanning takes", *_FACTOR),
    "hazard": Parameter("the odds of dropping a plan", *_FACTOR),
    "planned_value": Parameter("following the planned value of an option", *_WEIGHT),
    "log_steps": Parameter("liking for far options", *_WEIGHT),
    "log_cells": Parameter("liking for options that reveal much", *_WEIGHT),
    "straight_on": Parameter("liking for going straight on", *_WEIGHT),
    "rightwards": Parameter("liking for going right", *_WEIGHT),
    "upwards": Parameter("liking for going up", *_WEIGHT),
    "turns_back": Parameter("liking for turning back", *_WEIGHT),
    "rescue": Parameter("liking for a rescue", *_WEIGHT),
    "temperature": Parameter("how loosely choices follow the values"),
    "gamma": Parameter("how much the future counts, from 0 to 1"),
    "beta": Parameter("the distortion of probabilities; 1 is none"),
    "kappa": Parameter("the weight of steps against cells, from 0 to 1"),
    "cost_weight": Parameter("the weight of the cost of time"),
}

COLUMNS = {
    "calibration_error": "The mean gap between the model's confidence and its accuracy, over ten bins of confidence.",
    "unsolvable": "Trials of tasks that have no solution.",
    "share_solved": "Of the trials that could be solved, for a person; of all trials, for a task.",
    "solved_optimally": "Trials solved at the least cost, in the fewest moves.",
    "moves": "Over all trials. In a tower, a move takes a ball to another peg; elsewhere it is a step.",
    "median_moves": "In a tower, a move takes a ball to another peg; elsewhere it is a step.",
    "put_backs": "Balls or discs picked up and put back on their own peg.",
    "excess_moves": "Moves beyond the minimum, summed over solved trials.",
    "median_first_move_ms": "The pause before a trial's first action.",
    "mean_execution_ms": "From the first action to the last, in solved trials.",
    "mean_total_ms": "From the start to the last action, in solved trials.",
    "min_moves": "The fewest ball moves that solve the task.",
    "min_steps": "The steps of an optimal plan.",
    "optimal_paths": "How many optimal plans there are.",
    "move_choices": "The mean number of legal moves along the optimal plans.",
    "goal_hierarchy": "Tower: all balls on one peg. Flat: spread evenly. Partial: between the two.",
    "search_depth": "The moves before the first that puts a ball in its goal place for good.",
    "counter_intuitive_moves": "The moves that must take a ball out of its goal place.",
    "start_board": "Pegs from left to right, bottom ball first.",
    "identified_trials": "Trials that some depths explain better than others.",
}

REFERENCES = {
    "proact": "Zhang, C., Liu, Y., Kulic, D., Carreno-Medrano, P., & Burke, M. (2025). Modeling human sequential "
    "decision-making in the Tower of London: Incorporating individual differences and timing-based replanning "
    "inference. Proceedings of the Annual Meeting of the Cognitive Science Society, 47.",
    "zhang": "Zhang, C., Lipovetzky, N., & Kemp, C. (2023). Comparing AI planning algorithms with humans on the Tower "
    "of London task. Proceedings of the Annual Meeting of the Cognitive Science Society, 45.",
    "berg": "Berg, W. K., Byrd, D. L., McNamara, J. P., & Case, K. (2010). Deconstructing the tower: Parameters and "
    "predictors of problem difficulty on the Tower of London task. Brain and Cognition, 72(3), 472-482.",
    "kryven": "Kryven, Yu, Kleiman-Weiner & Tenenbaum. The Maze Search Task. https://github.com/marta-kryven/MST",
    "rescue": "Yuan, J., Li, A., & Snowdon, A. Does human planning follow realistic goal-setting?",
}
