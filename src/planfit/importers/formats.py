"""Other people's data, as studies."""

import hashlib
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pandas as pd

from planfit.errors import PlanfitError, did_you_mean
from planfit.files import PathLike, recording_inputs
from planfit.importers.accounting import mark_trials_without_steps, without_trials
from planfit.importers.columns import TableOptions
from planfit.importers.expfactory import read_expfactory
from planfit.importers.jspsych import read_jspsych
from planfit.importers.kryven_mst import read_kryven_mst
from planfit.importers.minecraft_rescue import read_minecraft_rescue
from planfit.importers.pebl import read_pebl
from planfit.importers.sokoban_keys import read_sokoban_keys
from planfit.importers.table import read_any_table
from planfit.importers.zhang2023 import read_zhang2023
from planfit.progress import as_shown, note, stage
from planfit.studies.folder import StudyFiles
from planfit.studies.loading import study_from_files
from planfit.studies.plausibility import AS_RECORDED, check_times, copied_trials, note_unreached_goals
from planfit.studies.replay import Fault
from planfit.studies.study import TRIAL_KEY, Study
from planfit.wording import first_few

IMPORTERS: dict[str, Callable[..., StudyFiles]] = {
    "table": read_any_table,
    "expfactory": read_expfactory,
    "pebl": read_pebl,
    "jspsych": read_jspsych,
    "zhang2023": read_zhang2023,
    "sokoban-keys": read_sokoban_keys,
    "kryven-mst": read_kryven_mst,
    "minecraft-rescue": read_minecraft_rescue,
}


@stage("Importing")
def import_study(
    format: str,
    source: PathLike,
    experiment: int | None = None,
    skip_invalid: bool = False,
    *,
    title: str | None = None,
    simulated: bool = False,
    as_recorded: bool = False,
    **options: Any,
) -> Study:
    """Read data in a known format, and check it as any study is checked. Keep it with `Study.save`.

    Trials keep their numbers if those are whole numbers from 1 and there is no retry. Otherwise each person's trials
    are numbered in order, and `source_trial` has the log's own. Further columns are kept in `steps.csv`, and in
    `trials.csv` if they have one value a trial. A name that planfit uses gets `source_` in front. Tasks keep the log's
    names if each is one start and goal, and are otherwise named by their boards.

    Sessions and visits are ordered by a column of ISO dates or Unix times; else by their numbers, `T1` and `T2`, or
    `pre` and `post`; else by the file. Blocks and conditions go by dates; else by the file, if it holds them one after
    the other; else by their numbers. Trials go by their numbers, unless the file and a clock that never restarts agree
    on another order. Steps go by `step`, else by the clock; where a file that is mostly in order disagrees with the
    clock, the order that replays wins. Names of files are no evidence, so conditions in several files without dates are
    an error.

    Args:
        format: The format's name, such as `table`, `pebl` or `jspsych`.
        source: The file, or the folder that holds the data.
        experiment: For `kryven-mst`, the source's folder: 1 or 4.
        skip_invalid: Go on without the trials that have a bad row.
        title: The study's title.
        simulated: Label the study as simulated.
        as_recorded: Accept times and moves that no person is likely to have produced, here and whenever it is loaded.
        **options: The format's own, such as `pegs=(3, 2, 1)` or `from_peg="source"`.

    Returns:
        The study. Its `settings["source_rows"]` counts what the source's rows were, and `set_aside` lists the trials
        that were left out.

    Formats:
        table: Any log with a row for each step or event.
        expfactory: The Experiment Factory's Tower of London, as the task's CSV or the server's JSON. Each click is a
            step, timed by `rt`. Every replayed board must equal `current_position`, and a trial must reach its target
            exactly when `correct` is 1. The others timed out, with a final pause of `problem_time` less the clicks'
            times. People are named by `worker_id`, or else by their files or folders. Rows go by `time_elapsed`, or by
            the file if more boards then follow from the ones before. A click during which the clock was set back has no
            time.
        pebl: PEBL's Tower of London and Tower of Hanoi. Each row is a whole move, read from successive `current` boards
            and timed by `abstime`. An unchanged board is a put-back or, as the last row of an unsolved attempt, the
            timeout. `reset`, or step 0 again, ends an attempt, and the waiting screen belongs to neither. Where
            `abstime` or the trials start again, the next `session` begins.
        jspsych: The JSON or tables of planfit's own plugins, also with several results in one file. The data carries
            its tasks. It keeps the properties `participant` and `condition` and no others; without `participant`, runs
            are numbered by date. It leaves out, and counts, other plugins' trials, trials with `practice: true`, trials
            saved twice, and trials without a record of play.
        zhang2023: Tasks get their Berg names and colours. Ids, `condition`, `outlier` and `source_task` are kept.
            `outlier` was computed over all people, so it is no predictor.
        kryven-mst: It uses the maze files that the web experiment served, and sets aside repeats of a maze and paths
            that do not fit theirs. `in_authors_fits` marks the people and mazes that the authors fitted.
        minecraft-rescue: The files' names hold players' first names, which are never quoted. A run that does not fit
            its maze is set aside.
        sokoban-keys: `keys.csv` has `person, level, order, step, t_ms, key, effect`, with `t_ms` counted from when the
            board appeared. `levels.json` has a `map` for each level, with 8 wall, 4 floor, 3 outside, 1 box, 2 box on
            target, 7 target, 5 player and 6 player on target.
    """
    if format not in IMPORTERS:
        raise PlanfitError(
            f"Unknown format '{format}'.{did_you_mean(format, IMPORTERS)} Known: {', '.join(IMPORTERS)}."
        )
    options = {name: value for name, value in {"experiment": experiment, **options}.items() if value is not None}
    accepted = set(inspect.signature(IMPORTERS[format]).parameters)
    accepted |= set(TableOptions.__dataclass_fields__) if format == "table" else set()
    for name in options.keys() - accepted:
        raise PlanfitError(f"The format {format} has no option `{name}`.{did_you_mean(name, accepted)} Leave it out.")
    shared = {"skip_invalid": skip_invalid, AS_RECORDED: as_recorded}
    options |= {name: value for name, value in shared.items() if name in accepted}
    with recording_inputs() as read:
        files = IMPORTERS[format](Path(source), **options)
    files.settings |= ({"title": title} if title else {}) | ({"simulated": True} if simulated else {})
    files.settings |= {AS_RECORDED: True} if as_recorded else {}
    mark_trials_without_steps(files)
    study = study_from_files(files, str(source), skip_invalid)
    faults = study.faults + ([] if as_recorded else _check_plausible(study, files, str(source), skip_invalid))
    if faults:
        study = study_from_files(without_trials(files, pd.DataFrame(faults)), str(source))
    study.imported_from = frozenset(read)
    study.settings["study_id"] = _study_id(study)
    if study.set_aside is not None and len(study.set_aside):
        if "fault" in study.set_aside:
            study.set_aside["fault"] = study.set_aside["fault"].map(as_shown, na_action="ignore")
        reasons = ", ".join(f"{count:,} ({why})" for why, count in study.set_aside["reason"].value_counts().items())
        note(f"Trials set aside: {reasons}. The study's set_aside.csv lists each.")
    return study


def _check_plausible(study: Study, files: StudyFiles, source: str, skip_invalid: bool) -> list[Fault]:
    """Refuse times that no person could have produced, and copies of trials unless they are to be skipped."""
    column = files.time_column
    cures = {
        "unit": "Check `unit`, and save the column without thousands separators." if column else "Check the export.",
        "clock": f"Give it as `clock='{column}'`." if column else "Check the export.",
        "right": "If the times are right, pass `as_recorded=True`.",
    }
    check_times(study, source, column or "its times", cures)
    note_unreached_goals(study, source)
    place_of = files.place_of or (lambda row: "participant {}, trial {}".format(*files.steps.loc[row, TRIAL_KEY]))
    copies = copied_trials(study, files.steps, place_of, of_others=files.place_of is not None)
    if copies and not skip_invalid:
        lines = first_few([f"{place_of(fault.row)}: {fault.message}" for fault in copies], joint="\n")
        raise PlanfitError(
            f"{lines}\nOr pass `skip_invalid=True` to go on without the copies, or `as_recorded=True` to keep them."
        )
    return copies


def _study_id(study: Study) -> str:
    """From what people did, so that the same log gets the same id wherever it is kept and however it is saved."""
    rows = pd.util.hash_pandas_object(study.steps[["participant", "trial", "task", "action", "time_ms"]], index=False)
    return hashlib.sha256(rows.to_numpy().tobytes()).hexdigest()[:16]
