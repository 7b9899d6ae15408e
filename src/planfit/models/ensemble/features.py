"""What the ensemble's trees see of each option. Everything comes from the past and the pause."""

from collections.abc import Sequence

import numpy as np

from planfit.arrays import Array
from planfit.inference.learning import Learnt
from planfit.models.ensemble.counts import Counts
from planfit.models.replanner import layout
from planfit.models.replanner.likelihood import ReplannerLikelihood


def option_features(
    counts: Counts, found: ReplannerLikelihood, learnt: Learnt, options: Array, new_trials: Array | None = None
) -> tuple[list[str], Array]:
    """The names of the features, and a row for each of the options. The first is the replanner's log probability."""
    cues, data, results = found.cues, found.data, found.results
    decisions = cues.decisions
    probability = results.probability[options]
    chosen = results.probability[decisions.chosen]
    pause = results.beliefs[:, layout.PAUSE_SURPRISE]
    trial = decisions.trial
    first = decisions.trial_starts[trial]
    past = cues.so_far(
        np.array([~cues.optimal[decisions.chosen], decisions.is_undo[decisions.chosen], np.log(chosen)]).T
    )
    per_decision = {
        "replanning": results.beliefs[:, layout.REPLANNING],
        "holds a solution": results.beliefs[:, layout.HOLDS_SOLUTION],
        "pause": data.log_time,
        "pause for this person": pause,
        "last pause": (last_pause := decisions.earlier(pause, np.nan)),
        "pause before last": decisions.earlier(last_pause, np.nan),
        "first pause": data.log_time[first],
        "first pause for this person": pause[first],
        "slips so far": past[:, 0],
        "undos so far": past[:, 1],
        "surprise so far": past[:, 2],
        "last probability": decisions.earlier(chosen, np.nan),
        "distance gained": np.minimum(cues.distance[first], 1e3) - np.minimum(cues.distance, 1e3),
        "heuristic value": cues.best_values[:, 0],
        "gain in sight": cues.best_values[:, -1] - cues.best_values[:, 0],
        "options": decisions.option_count,
        "optimal options": np.add.reduceat(cues.optimal, decisions.starts[:-1], dtype=float),
        "trial number": decisions.trial_number[trial],
    }
    owner = decisions.owner[options]
    people = learnt.people_by_trial[trial[owner]]
    appeal, motor = learnt.values.option_effects[data.effect_index[options]].T
    per_option = {
        "log probability": np.log(probability),
        "optimal": cues.optimal[options],
        "appeal": appeal,
        "motor time": motor,
        "pause beyond the motor time": data.log_time[owner] - people[:, layout.PAUSE] - motor,
    }
    blocks: list[tuple[Sequence[str], Array]] = [
        (list(per_option), np.array(list(per_option.values())).T),
        (list(per_decision), np.array(list(per_decision.values())).T[owner]),
        (found.structure.inputs[1:], data.cues[owner, 1:]),
        counts.features(found, options, new_trials),
        (found.structure.habits, data.habits["row"][options, : len(found.structure.habits)]),
        (found.structure.ways, data.ways[options]),
        ([f"behind at depth {depth + 1}" for depth in range(cues.shortfall.shape[1])], cues.shortfall[options]),
        ([f"person's {name}" for name in found.structure.profile], people),
        ([f"task's {name}" for name in found.structure.profile], learnt.values.effects[trial[owner]] - people),
    ]
    names = [name for labels, _ in blocks for name in labels]
    return names, np.concatenate([values for _, values in blocks], axis=1, dtype=np.float32)
