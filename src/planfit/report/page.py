"""A study's report: one HTML page that needs nothing else, and its figures and tables as files."""

import base64
import hashlib
import io
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from html import escape
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
lazy import jinja2

from planfit.display import Displayed, View
from planfit.environments.base import Capability
from planfit.errors import PlanfitError
from planfit.evaluation.comparison import Comparison, compare
from planfit.evaluation.decision_table import group_decisions
from planfit.evaluation.diagnosis import Diagnosis
from planfit.files import PathLike, is_page, staged, write_texts
from planfit.models.base import check_study
from planfit.progress import note, stage
from planfit.report import cells, charts, findings, folder, gallery, glossary, maze_planning, methods, people
from planfit.report.checks import borrows_pauses, check_tables
from planfit.report.figures import svg_text
from planfit.report.folder import Tables
from planfit.report.overview import overview_tables, stepless_trials
from planfit.report.verdicts import judge
from planfit.report.viewer import Forecasts, Viewer, forecasts_of, make_viewer, pack
from planfit.report.weights import with_meanings
from planfit.running.settings import running
from planfit.studies.results import labelled, write_tables
from planfit.studies.study import Study
from planfit.studies.tables import write_table
from planfit.studies.trial_scores import steps_per_move

PAGE = "report.html"
MAX_DOWNLOAD_BYTES = 2_500_000

_MAX_DOWNLOAD_CELLS = 300_000
_ASSETS = Path(__file__).parent / "assets"
_SCRIPTS = ("tables.js", "boards.js", "viewer.js", "people.js")
_RUNNING = ("workers", "scheduler", "resume")


@dataclass(frozen=True, eq=False, repr=False)
class Report(Displayed):
    """One page with its parts, from `make_report`.

    Attributes:
        comparison: The held-out scores that it presents.
        findings: The sentences that the page leads with.
        tables: Every table, by name.
        html: The page, which asks nothing of the network.
    """

    comparison: Comparison
    findings: list[str]
    tables: Tables
    figures: dict[str, str]
    """The text of each SVG."""
    html: str
    diagnosis: Diagnosis | None = None
    """Of the model whose profiles come first, unless it was skipped or failed."""

    def save(self, path: PathLike, overwrite: bool = False) -> Path:
        """Write a folder with the page, every figure as SVG and every table as CSV, or the page alone.

        Args:
            path: A folder, or a file that ends in `.html`.
            overwrite: Replace files that exist.

        Returns:
            The path of the page.

        Files:
            report.html: The page. The tables of `save_comparison` lie beside it.
            study.csv, pauses.csv: The counts, and the quartiles of the pause at each step.
            source_rows.csv, set_aside.csv, set_aside_counts.csv: What was left out and why, where the study has any.
            participant_scores.csv, trial_scores.csv, tasks.csv: The standard scores, and each task's results and
                structure.
            MODEL_diagnosis.csv, MODEL_realism.csv, MODEL_realism_curves.csv: The verdicts, the predictive checks, and
                the points of their plots. Other tables do not mark a withheld parameter, so look it up here.
            MODEL_weights.csv: For `replanner` and `navigator`, with what each weight means.
            calibration.csv: Confidence and accuracy in ten bins for each model.
        """
        path = Path(path)
        with staged(path, overwrite, folder=not is_page(path)) as draft:
            if is_page(path):
                write_texts(draft.parent, {draft.name: self.html})
                return path
            write_texts(draft, {PAGE: self.html} | {f"{name}.svg": svg for name, svg in self.figures.items()})
            write_tables(self.tables, draft, self.comparison.study.simulated)
            folder.write_summary(self.comparison, draft)
        return path / PAGE

    def view(self) -> View:
        return View(self.comparison.study.title, {"figures": len(self.figures), "tables": len(self.tables)})

    def _repr_html_(self) -> str:
        # The frame keeps the page's styles and scripts apart from the notebook's.
        return (
            '<div><iframe title="planfit report" sandbox="allow-scripts allow-downloads" '
            f'style="width: 100%; height: 720px; border: 1px solid #ccc" srcdoc="{escape(self.html)}"></iframe></div>'
        )


def make_report(
    source: Comparison | Study,
    models: Sequence[Any] | Mapping[str, Any] | None = None,
    *,
    by: str | Sequence[str] | None = None,
    diagnose: bool | Diagnosis = True,
    **settings: Any,
) -> Report:
    """The report of a comparison. Given a study, it first makes one.

    The page leads with the profiles of the best pooled model, or else of the best model that has any, and diagnoses
    that one model. If a check fails to run, it says why and states nothing of profiles. Other models' profiles give no
    finding, except a maze's measure of how far people plan, which has its own check. A study of one person on one task
    has its single decisions held out, and needs as many decisions as folds.

    The viewer offers the six best models, and the two best that have profiles. A step that several splits held out
    shows their mean. One that none held out is marked as fitted, from a fit to the whole study, or has no prediction if
    the model has no profiles. The chance of replanning comes from a fit to the whole study, by the better of
    `replanner` and `proact`, without hindsight.

    Args:
        source: A comparison, or a study.
        models, settings: As in `compare`. A comparison takes only `workers`, `scheduler` and `resume`, for the checks.
        by: Adds the scores for each value of some columns, as in `scores_by`.
        diagnose: Whether to check the profiles that come first, or a diagnosis of them that is already made.
            Without one, no finding rests on a profile.

    Returns:
        The page, with its findings, tables and figures.
    """
    where = {key: settings[key] for key in _RUNNING if key in settings}
    if isinstance(source, Comparison) and (models is not None or settings != where):
        raise PlanfitError("This comparison is already made. Give the models and settings to compare() instead.")
    study, given = (source.study, source.settings) if isinstance(source, Comparison) else (source, settings)
    if by is not None:  # a misspelt column must not wait for the fits
        group_decisions(check_study(study), by, given.get("planner"))
    with running(**where):
        comparison = source if isinstance(source, Comparison) else _compare(check_study(study), models, settings)
        return _write_up(comparison, by, diagnose)


class _Results(NamedTuple):
    """What the page has whatever the checks of the profiles say."""

    tables: Tables
    figures: dict[str, str]
    forecasts: Forecasts
    viewer: Viewer


def _results(comparison: Comparison, explained: Mapping[str, Tables], by: str | Sequence[str] | None) -> _Results:
    tables = overview_tables(comparison) | folder.comparison_tables(comparison, explained, by)
    figures = {name: svg_text(drawing) for name, drawing in gallery.draw_results(comparison, tables)}
    forecasts, settings = forecasts_of(comparison, explained), comparison.settings
    viewer = make_viewer(comparison.study, forecasts, settings["seed"], settings.get("planner"))
    return _Results(tables, figures, forecasts, viewer)


@stage("Writing the report")
def _write_up(comparison: Comparison, by: str | Sequence[str] | None, diagnose: bool | Diagnosis) -> Report:
    study, explained = comparison.study, comparison.explanations()
    for name, found in explained.items():
        if "weights" in found:
            found["weights"] = with_meanings(found["weights"], comparison.fitted(name))
    profiled = gallery.profiled_models(comparison, explained)
    measures = {name: gallery.measures(comparison, name, found) for name, found in profiled.items()}
    lead, results = next(iter(profiled), None), cache(lambda: _results(comparison, explained, by))
    verdicts = judge(comparison, lead, diagnose, meanwhile=results)
    tables, figures, forecasts, viewer = results()
    tables |= check_tables(verdicts.diagnosis) if verdicts.diagnosis else {}
    drawings = gallery.draw_profiles(comparison, tables, profiled, verdicts)
    figures |= {name: svg_text(drawing) for name, drawing in drawings.items()}
    sentences = findings.findings(comparison, tables, explained, verdicts)
    on_page = profiled | ({"proact": explained["proact"]} if "depth_distribution" in tables else {})
    html = _render(
        study=study,
        comparison=comparison,
        has_legs=Capability.LOOKOUTS in study.tasks.offers,
        two_steps=steps_per_move(study) == 2,
        stepless=stepless_trials(study, tables["trial_scores"]),
        findings=sentences,
        cautions=list(findings.cautions(comparison, explained, verdicts)),
        tables=tables,
        figures=figures,
        downloads=_downloads(tables, study.simulated),
        profiled=measures,
        verdicts=verdicts,
        depths=people.depths(comparison, on_page, verdicts),
        finder=people.finder_data(tables, lead, measures[lead] if lead else {}, verdicts, drawings),
        forecasts=forecasts,
        viewer=viewer,
        holding_out=methods.holding_out(comparison),
        methods=methods.methods(comparison, tables, explained, verdicts.diagnosis),
    )
    return Report(comparison, sentences, tables, figures, html, verdicts.diagnosis)


def _compare(study: Study, models: Any, settings: dict[str, Any]) -> Comparison:
    decisions = study.decisions
    lone = np.ptp(decisions.trial_participant) == 0 and np.ptp(decisions.trial_task) == 0
    if lone and settings.get("split", "trials") == "trials":
        note("The study has one person on one task, so single decisions are held out instead of trials.")
        settings = settings | {"split": "decisions"}
    return compare(study, models, explain=True, **settings)


def _downloads(tables: Tables, simulated: bool) -> dict[str, str]:
    """The CSV files that the page carries: the smallest first, until their room is used up."""
    packed, room = {}, MAX_DOWNLOAD_BYTES
    for name in sorted(tables, key=lambda name: tables[name].size):
        if tables[name].size <= _MAX_DOWNLOAD_CELLS:
            write_table(labelled(tables[name], simulated), content := io.BytesIO())
            if len(file := pack(content.getvalue().decode())) <= room:
                packed[name], room = file, room - len(file)
    return packed


def _render(**values: Any) -> str:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_ASSETS),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"base64": lambda text: _base64(text.encode()), "thousands": "{:,}".format}
    environment.filters["sentence"] = cells.sentence
    environment.filters["sha256"] = lambda text: _base64(hashlib.sha256(text.encode()).digest())
    return environment.get_template("page.html").render(
        style=(_ASSETS / "page.css").read_text("utf-8"),
        script="\n".join((_ASSETS / name).read_text("utf-8") for name in _SCRIPTS),
        cells_of=cells.cells_of,
        heading=cells.heading,
        file_name=folder.file_name,
        with_trial_means=people.with_trial_means,
        planning_measures=maze_planning.MEASURES,
        borrows_pauses=borrows_pauses,
        charts=charts,
        glossary=glossary,
        **values,
    )


def _base64(content: bytes) -> str:
    return base64.b64encode(content).decode()
