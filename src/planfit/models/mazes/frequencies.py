"""The maze papers' check: a model's probabilities beside the frequencies of people's choices."""

import numpy as np
import pandas as pd

from planfit.arrays import Array
from planfit.models.mazes.choice import mazes_of
from planfit.studies.study import Study

FEWEST_VISITS = 5
_RESAMPLES = 1_000


def frequency_tables(study: Study, probabilities: Array, seed: int) -> dict[str, pd.DataFrame]:
    """How often each option was chosen against its probability, and their correlation with participants resampled.

    A choice point is a maze, a cell and what has been seen and saved. Those met fewer than five times are left out.
    """
    decisions, junctions = study.decisions, mazes_of(study.decisions).junctions
    points = pd.Series([(junctions[n].maze.name, *junctions[n].moment[:3]) for n in decisions.position]).factorize()[0]
    rows = study.options.assign(point=points[decisions.owner], probability=probabilities)
    rows = rows.assign(task=np.array(decisions.task_names)[decisions.task[decisions.owner]])
    cells = np.array([junctions[n].maze.sight.cells[junctions[n].moment.cell] for n in decisions.position])
    rows = rows.assign(cell=cells[decisions.owner])
    rows = rows[np.bincount(points)[rows["point"]] >= FEWEST_VISITS]
    if rows.empty:
        return {}
    grouped = rows.groupby(["task", "point", "cell", "option"])
    table = grouped.agg(visits=("chosen", "size"), frequency=("chosen", "mean"), probability=("probability", "mean"))
    person, people = pd.factorize(rows["participant"])
    sums = np.zeros((3, len(people), len(table)))
    for total, values in zip(sums, (1, rows["chosen"], rows["probability"]), strict=True):
        np.add.at(total, (person, grouped.ngroup()), values)
    weights = np.random.default_rng(seed).multinomial(len(people), np.full(len(people), 1 / len(people)), _RESAMPLES)
    with np.errstate(invalid="ignore", divide="ignore"):
        visits, chosen, expected = weights @ sums
        resampled = pd.DataFrame(chosen / visits).corrwith(pd.DataFrame(expected / visits), axis=1)
        r = table["frequency"].corr(table["probability"])
        # Resampling adds noise, which lowers every r. So only the spread is taken from it, on Fisher's scale.
        low, high = np.tanh(np.arctanh(r) + np.array([-1.96, 1.96]) * np.arctanh(resampled).std())
    summary = {"r": r, "low": low, "high": high, "options": len(table)}
    return {"choice_frequencies": table.reset_index(), "correlation": pd.DataFrame([summary])}
