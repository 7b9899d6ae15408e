"""What the report says of each model and column."""

from typing import Any

from planfit.models.base import Model


def describe_model(model: Any) -> str:
    return model.describe() if isinstance(model, Model) else f"A model supplied for this study, {type(model).__name__}."


COLUMNS = {
    "calibration_error": "The mean gap between the model's confidence and its accuracy, over ten bins of confidence.",
    "frequency": "The estimated share of the population that follows the theory, with its 95% credible interval.",
    "exceedance": "The probability that no other theory is as common.",
    "protected_exceedance": "The same, allowing that all theories may be equally common. Report this one.",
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
    "reliability": "How well two halves of each person's tasks agree, stepped up to the whole by Spearman and Brown.",
    "halves_agree": "The share of people whose two halves agree within their 90% intervals.",
    "between_starts": "The correlation with a fit from other starting points.",
    "between_heuristics": "The correlation with a fit that uses another heuristic.",
    "change_of_level": "How far the median moves in those fits, as a share of itself.",
    "recovery": "The correlation between simulated people's true and fitted values.",
    "coverage": "The share of simulated people whose 90% interval holds their true value.",
    "mean_depth_of_trials": "The plain mean over the identified trials.",
    "identified_trials": "Trials that some depths explain better than others.",
}
