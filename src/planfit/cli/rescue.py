"""`planfit rescue` and `planfit generate rescue`: search-and-rescue mazes."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option, Typer

import planfit
from planfit.cli import options
from planfit.cli.groups import Spreading, with_groups
from planfit.cli.output import print_json, print_table
from planfit.errors import PlanfitError
from planfit.wording import counted

app = Typer(no_args_is_help=True, help="Run agents in search-and-rescue mazes.")

_SHOWN_LEGS = 40
_PARAMETERS = (
    "alpha, r, flat_reward, k, gamma, step_time, temperature, scaling, curvature, cost_weight, expected_victims, "
    "pay_time_once, plan_rescue_time, rescue_must_fit, late_options, repeat_victim_reward or instant_rescue"
)


def _setting(text: str, default: str) -> Any:
    return Option(help=text, show_default=default, rich_help_panel="Agent")


Preset = Annotated[str | None, _setting("consistent or paper.", "consistent")]
Agent = Annotated[
    str | None,
    _setting("expected-utility, random, nearest, largest, cells-per-step or keep-direction.", "expected-utility"),
]
Cost = Annotated[str | None, _setting("linear, hyperbolic, inverse-hyperbolic or module:function.", "linear")]
Timeout = Annotated[str | None, _setting("Seconds, from 0 to 3600.", "the maze's limit")]
Horizon = Annotated[str | None, _setting("How many rooms ahead the agent plans.", "all")]
Changes = Annotated[
    list[str] | None, Option("--set", help=f"NAME=VALUE, for {_PARAMETERS}. Repeatable.", rich_help_panel="Agent")
]
Domain = Annotated[Path | None, Option(help="An edited rescue domain.", show_default="planfit's own")]
Baseline = Annotated[bool, Option("--baseline", help="Also find the most victims that an all-knowing agent saves.")]
Planner = Annotated[str | None, Option(help="The baseline's planner.", show_default="the best optimal one installed")]
Figures = Annotated[Path | None, Option("--out", help="A folder for tables and figures.")]


def generate(
    out: options.OutFolder,
    files: Annotated[list[Path] | None, Argument(help="Typed mazes to turn into PDDL.", show_default=False)] = None,
    task_set: Annotated[str | None, Option("--set", help="standard: 3 practice and 10 test mazes.")] = None,
    count: Annotated[int | None, Option(min=1, max=1000, help="How many random mazes.", show_default="1")] = None,
    rooms: Annotated[int | None, Option(help="Rooms in each.", show_default="3 or 4")] = None,
    victims: Annotated[int | None, Option(help="Victims in each.", show_default="2 or more")] = None,
    size: Annotated[str | None, Option(help="ROWS,COLUMNS.", show_default="follows the rooms")] = None,
    timeout: Annotated[float | None, Option(min=0, max=3600, help="Seconds.", show_default="twice the width")] = None,
    disagree: Annotated[
        list[str] | None,
        Option(help='A model, such as "cost=linear k=3". Give two, to keep the mazes that split them.'),
    ] = None,
    tries: Annotated[int, Option(min=1, max=100_000, help="How many mazes --disagree may try.")] = 500,
    seed: options.Seed = 0,
    overwrite: options.Overwrite = False,
) -> None:
    """Search-and-rescue mazes, as text and PDDL: random ones, the standard set, or your own."""
    from planfit.rescue.settings import read_assignments, single_values
    from planfit.rescue.world import maze_files

    is_random = any(value is not None for value in (count, rooms, victims, size, timeout)) or bool(disagree)
    if is_random + bool(files) + bool(task_set) > 1 or (task_set or "standard").lower() != "standard":
        raise PlanfitError("Give one of: maze files, --set standard, or options for random mazes.")
    if size is not None and len(options.counts(size, "--size")) != 2:
        raise PlanfitError(f"--size is '{size}'. Give rows and columns, such as 9,11.")
    if disagree and len(disagree) != 2:
        raise PlanfitError("Give --disagree twice, as in --disagree cost=linear --disagree cost=hyperbolic.")
    _check_free(out, overwrite, folder=True)
    shape: Any = size and tuple(options.counts(size, "--size"))
    design = planfit.MazeDesign(rooms, victims, shape, timeout)
    if files:
        mazes = {name: planfit.read_maze(file) for name, file in maze_files(files).items()}
    elif task_set:
        mazes = planfit.standard_mazes()
    elif disagree:
        first, second = (planfit.RescueSettings.of(**single_values(read_assignments([text]))) for text in disagree)
        mazes = planfit.find_disagreements(first, second, count or 1, design, seed, tries)
    else:
        mazes = planfit.generate_mazes(count or 1, design, seed)
    planfit.write_mazes(out, mazes, overwrite)
    print(f"Wrote the domain and {counted(len(mazes), 'maze')}, as text and PDDL, to {out}")


@app.command()
def plan(
    maze: Annotated[Path, Argument(help="A maze as text, or as a .pddl problem.")],
    preset: Preset = None,
    agent: Agent = None,
    cost: Cost = None,
    timeout: Timeout = None,
    horizon: Horizon = None,
    changes: Changes = None,
    domain: Domain = None,
    baseline: Baseline = False,
    planner: Planner = None,
    seed: options.Seed = 0,
    out: Figures = None,
    overwrite: options.Overwrite = False,
    json: options.Json = False,
) -> None:
    """Run one agent, and show its path and the value of each option."""
    from planfit.report.rescue_board import path_text
    from planfit.rescue.settings import single_values

    given = _grid(changes, preset=preset, agent=agent, cost=cost, timeout=timeout, horizon=horizon)
    settings = planfit.RescueSettings.of(**single_values(given))
    _check_free(out, overwrite, folder=True)
    task = planfit.load_rescue(maze, domain)
    episode = planfit.plan_rescue(task, settings, seed)
    summary, table = episode.summary(), episode.option_table()
    if baseline or planner:
        summary["most_saved"] = planfit.RescueBaseline(task, planner).most_saved(settings)
    if out:
        planfit.save_episode(episode, out, overwrite)
    if json:
        tables = {"legs": episode.leg_table().to_dict("records"), "options": table.to_dict("records")}
        print_json({"maze": task.name, "timeout": episode.timeout, **summary, **tables, "plan": episode.actions})
        return
    print(path_text(episode), end="\n\n")
    rows = [
        (
            *(row.leg, f"{row.clock:.1f}", "chosen" if row.chosen else "" if row.allowed else "ruled out"),
            *(row.kind, row.rooms, row.cell, row.steps, f"{row.value:z.3f}", f"{row.probability:.2f}"),
        )
        for row in table[table["leg"] <= _SHOWN_LEGS].itertuples()
    ]
    print_table("Options", ["leg", "clock", "", "option", "rooms", "cell", "steps", "value", "probability"], rows, 6)
    if len(episode.legs) > _SHOWN_LEGS:
        print(f"... and {len(episode.legs) - _SHOWN_LEGS:,} more legs, which --json and --out list.")
    best = f" An all-knowing agent saves {summary['most_saved']}." if "most_saved" in summary else ""
    print(
        f"\nSaved {summary['saved']} of {summary['victims']} victims and saw {summary['rooms_seen']} of "
        f"{summary['rooms']} rooms in {summary['seconds']:g} of {episode.timeout:g} s (simulated).{best}"
    )
    _say_written(out)


@app.command()
@with_groups
def sweep(
    mazes: Annotated[list[Path], Argument(help="Mazes, or folders of them.")],
    *,
    preset: Preset = None,
    agent: Agent = None,
    cost: Cost = None,
    timeout: Timeout = None,
    horizon: Horizon = None,
    changes: Changes = None,
    domain: Domain = None,
    baseline: Baseline = False,
    planner: Planner = None,
    repeats: Annotated[int, Option(min=1, help="Runs of each combination, for agents that choose at random.")] = 1,
    seed: options.Seed = 0,
    out: Annotated[Path | None, Option("--out", help="A CSV file for all runs.")] = None,
    overwrite: options.Overwrite = False,
    json: options.Json = False,
    _spreading: Spreading,
) -> None:
    """Run every combination of mazes and settings. Each agent option takes a list, as in --timeout 5,10."""
    grid = _grid(changes, preset=preset, agent=agent, cost=cost, timeout=timeout, horizon=horizon)
    _check_free(out, overwrite, folder=False)
    tasks = planfit.load_rescues(mazes, domain)
    runs = planfit.sweep_rescue(tasks, grid, repeats, seed, baseline or bool(planner), planner)
    if out:
        planfit.save_sweep(runs, out, overwrite)
    if json:
        print_json({"runs": runs.to_dict("records")})
        return
    _print_means(runs, [name for name, values in grid.items() if len(values) > 1] or ["maze"])
    _say_written(out)


@app.command()
def paper(
    mazes: Annotated[list[Path] | None, Argument(help="Mazes or folders.", show_default="the ten test mazes")] = None,
    baseline: Baseline = False,
    planner: Planner = None,
    out: Figures = None,
    overwrite: options.Overwrite = False,
    json: options.Json = False,
) -> None:
    """Rerun the paper's study, three costs at 5 s and 10 s, and test each of its claims."""
    _check_free(out, overwrite, folder=True)
    study = planfit.rerun_rescue_paper(planfit.load_rescues(mazes or []), baseline or bool(planner), planner)
    if out:
        planfit.save_paper_study(study, out, overwrite)
    if json:
        print_json({"claims": study.claims.to_dict("records"), "runs": study.runs.to_dict("records")})
        return
    _print_means(study.runs, ["preset", "cost", "timeout"])
    for claim, rows in study.claims.groupby("claim", sort=False):
        print(f"\n{claim}")
        for row in rows.itertuples():
            print(f"  {row.preset:<11}{row.holds:<9}{row.measured}")
    _say_written(out)


def _grid(changes: list[str] | None, **named: str | None) -> dict[str, list[Any]]:
    from planfit.rescue.settings import read_assignments

    return read_assignments([*(f"{name}={text}" for name, text in named.items() if text is not None), *(changes or [])])


def _check_free(out: Path | None, overwrite: bool, folder: bool) -> None:
    from planfit.files import check_free

    if out:
        check_free(out, overwrite, folder)


def _print_means(runs: Any, by: list[str]) -> None:
    measures = [name for name in ("saved", "most_saved", "victims", "rooms_seen", "seconds", "value") if name in runs]
    means = runs.groupby(by, sort=False, dropna=False)[measures].mean().reset_index()
    means[by] = means[by].map(lambda value: f"{value:g}" if isinstance(value, float) else value).replace("nan", "none")
    rows = [[*row[: len(by)], *(f"{mean:z.2f}" for mean in row[len(by) :])] for row in means.itertuples(index=False)]
    print_table(f"Means of {len(runs):,} simulated runs", [*by, *measures], rows, len(by))


def _say_written(out: Path | None) -> None:
    if out:
        print(f"\nWrote {out}")
