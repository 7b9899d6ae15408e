"""The few sentences that open a report. Each is computed, and claims no more than its interval allows."""

from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd

from planfit.evaluation.comparison import Comparison
from planfit.report.cells import number, percent
from planfit.report.folder import Tables
from planfit.report.maze_planning import MEASURES, horizon_cautions, planning_findings
from planfit.report.overview import stepless_trials
from planfit.report.profile_findings import profile_findings
from planfit.report.verdicts import Verdicts
from planfit.wording import counted, listed

FEW_PARTICIPANTS = 10
_WELL_CALIBRATED = 0.03


def findings(comparison: Comparison, tables: Tables, explained: Mapping[str, Tables], verdicts: Verdicts) -> list[str]:
    parts = _behaviour(comparison, tables), _best(comparison), _lead(comparison, tables), _calibration(comparison)
    sentences = [" ".join(part) for part in (*parts, _theory(comparison))]
    sentences += profile_findings(comparison, explained, verdicts)
    if not verdicts.skipped:  # a maze's measure of planning has a check of its own
        standing = [name for name, measure in MEASURES.items() if not verdicts.is_withheld(name, measure.parameter)]
        sentences.append(" ".join(planning_findings(comparison, {name: explained.get(name, {}) for name in standing})))
    return [sentence for sentence in sentences if sentence]


def cautions(comparison: Comparison, explained: Mapping[str, Tables], verdicts: Verdicts) -> Iterator[str]:
    if verdicts.why_none:
        yield verdicts.why_none
    if (model := verdicts.model) and (withheld := verdicts.withheld(model, explained[model]["user_profiles"])):
        names = listed(name.replace("_", " ") for name in withheld)
        yield f"Withheld from the findings, for failing a check: {model}'s {names}."
    people = len(np.unique(comparison.study.decisions.participant[comparison.held_out]))
    if people == 1:
        yield "Only one participant was scored, so there are no intervals over participants."
    elif people < FEW_PARTICIPANTS:
        yield f"Only {people} participants were scored, so the intervals are rough and probably too narrow."
    if comparison.settings["split"] == "decisions":
        yield "Single decisions were held out. The models saw later steps of the same trials, which may flatter them."
    for name, found in explained.items():
        if comparison.loses_to_chance(name):
            yield f"Chance has a better log-likelihood than {name}, so do not read meaning into its profiles."
        if "fit" in found and not found["fit"]["converged"].all():
            yield f"The fit of {name} did not converge, so its profiles and intervals are not to be trusted."
    yield from horizon_cautions(comparison)
    for reason in dict.fromkeys(comparison.skipped.values()):
        yield f"Skipped {listed(name for name, own in comparison.skipped.items() if own == reason)}. {reason}"


def _behaviour(comparison: Comparison, tables: Tables) -> Iterator[str]:
    study = comparison.study
    decisions, trials, scores = study.decisions, study.trials, tables["trial_scores"]
    people = counted(len(decisions.participant_names), "simulated participant" if study.simulated else "participant")
    yield (
        f"{people} played {counted(len(trials), 'trial')} of {counted(len(decisions.task_names), 'task')}, "
        f"and solved {trials['solved'].sum():,} ({percent(trials['solved'].mean())})."
    )
    if hopeless := int((scores["solvable"].eq(False) & (scores["steps"] > 0)).sum()):
        yield f"The unsolved include {counted(hopeless, 'trial')} of a task that has no solution."
    if stepless := stepless_trials(study, scores):
        yield stepless
    seconds = pd.Series(study.replayed.time_ms / 1000)
    first, later = (seconds[(study.replayed.step == 0) == wanted].dropna() for wanted in (True, False))
    if len(first) and len(later):
        yield f"The median pause was {first.median():.1f} s before a first step, and {later.median():.1f} s later on."
    elif "pauses" not in tables:
        yield "The study has no thinking times."


def _best(comparison: Comparison) -> Iterator[str]:
    models = comparison.models
    best, chance = models.iloc[0], (1 / comparison.study.decisions.option_count[comparison.held_out]).mean()
    if len(models) > 1:
        yield f"Of {len(models)} models, {best['name']} had the best log-likelihood on held-out decisions."
    interval = "" if np.isnan(best["accuracy_low"]) else " (95% interval {accuracy_low:.1%} to {accuracy_high:.1%})"
    yield (
        f"{'It' if len(models) > 1 else best['name']} predicted {best['accuracy']:.1%} of the held-out choices"
        f"{interval.format(**best)}, where guessing gets {chance:.1%}."
    )
    if (top := models.loc[models["accuracy"].idxmax()])["accuracy"] > best["accuracy"] + 0.0005:
        yield f"On accuracy alone, {top['name']} was highest, at {top['accuracy']:.1%}."


def _lead(comparison: Comparison, tables: Tables) -> Iterator[str]:
    if "differences" not in tables:
        return
    pair = tables["differences"].iloc[0]
    gap, low, high = (pair[f"log_likelihood{end}"] for end in ("", "_low", "_high"))
    if gap < 0.0005:
        yield f"{pair['model']} and {pair['against']} were level in log-likelihood, to three decimals."
        return
    lead = f"In log-likelihood, {pair['model']} led the next model, {pair['against']}, by {number(gap, 3)} a decision"
    if not np.isfinite([low, high]).all():
        yield f"{lead}."
        return
    verdict = "which excludes zero" if low > 0 else "which includes zero, so these data do not separate the two"
    yield f"{lead}, with a 95% interval from {number(low, 3)} to {number(high, 3)}, {verdict}."
    best = tables["by_participant"].set_index("name").loc[[pair["model"]], "best"]
    yield f"It was the best model, or tied for best, for {best.sum():,} of {counted(len(best), 'participant')}."


def _calibration(comparison: Comparison) -> Iterator[str]:
    best = comparison.models.iloc[0]
    if best["decisions"] >= 500:  # with fewer, noise alone makes a gap of several points
        verdict = "close to" if best["calibration_error"] < _WELL_CALIBRATED else "some way from"
        yield (
            f"The confidence of {best['name']} was {verdict} how often it was right: "
            f"{100 * best['calibration_error']:.1f} percentage points apart on average."
        )


def _theory(comparison: Comparison) -> Iterator[str]:
    if comparison.selection and (people := len(comparison.selection.participants)) > 1:
        theories = comparison.selection.theories
        top = theories.iloc[0]
        yield (
            f"Of {listed(theories['name'])}, {top['name']} was the likeliest for {top['participants']:,} of "
            f"{counted(people, 'participant')}. The probability that it is the commonest in the population is "
            f"{percent(top['protected_exceedance'])}."
        )
