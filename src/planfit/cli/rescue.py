"""`planfit rescue`: agents in search-and-rescue mazes."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option, Typer

import planfit
from planfit.cli import options
from planfit.cli.groups import Spreading, with_groups
from planfit.cli.output import print_json, print_table
from planfit.files import check_free
from planfit.wording import counted
lazy from planfit.report.rescue_board import path_text
lazy from planfit.rescue.settings import read_assignments, single_values

app = Typer(no_args_is_help=True, help="Run agents in search-and-rescue mazes.")

_SHOWN_LEGS = 40
_PARAMETERS = (
    "alpha, r, flat_reward, k, gamma, step_time, temperature, scaling, curvature, cost_weight, expected_victims, "
    "pay_time_once, plan_rescue_time, rescue_must_fit, late_options, repeat_victim_reward or instant_rescue"
)


def _setting(text: str, default: str) -> Any:
    return Option(help=text, show_default=default, rich_help_panel="Agent")


@dataclass(frozen=True)
class Agent:
    """The agent, and the rules that it plays by."""

    preset: Annotated[str | None, _setting("consistent or paper.", "consistent")] = None
    agent: Annotated[
        str | None,
        _setting("expected-utility, random, nearest, largest, cells-per-step or keep-direction.", "expected-utility"),
    ] = None
    cost: Annotated[str | None, _setting("linear, hyperbolic, inverse-hyperbolic or module:function.", "linear")] = None
    timeout: Annotated[str | None, _setting("Seconds, from 0 to 3600.", "the maze's limit")] = None
    horizon: Annotated[str | None, _setting("How many rooms ahead the agent plans.", "all")] = None
    changes: Annotated[
        list[str] | None, Option("--set", help=f"NAME=VALUE, for {_PARAMETERS}. Repeatable.", rich_help_panel="Agent")
    ] = None
    domain: Annotated[Path | None, Option(help="An edited rescue domain.", show_default="planfit's own")] = None

    def grid(self) -> dict[str, list[Any]]:
        """Each setting's values."""
        named = {name: getattr(self, name) for name in ("preset", "agent", "cost", "timeout", "horizon")}
        given = [f"{name}={text}" for name, text in named.items() if text is not None]
        return read_assignments([*given, *(self.changes or [])])


Baseline = Annotated[bool, Option("--baseline", help="Also find the most victims that an all-knowing agent saves.")]
Planner = Annotated[str | None, Option(help="The baseline's planner.", show_default="the best optimal one installed")]
Figures = Annotated[Path | None, Option("--out", help="A folder for tables and figures.")]


@app.command()
@with_groups
def plan(
    maze: Annotated[Path, Argument(help="A maze as text, or as a .pddl problem.")],
    *,
    agent: Agent,
    baseline: Baseline = False,
    planner: Planner = None,
    seed: options.Seed = 0,
    out: Figures = None,
    overwrite: options.Overwrite = False,
    json: options.Json = False,
) -> None:
    """Run one agent, and show its path and the value of each option."""
    settings = planfit.RescueSettings.of(**single_values(agent.grid()))
    check_free(out, overwrite, folder=True)
    task = planfit.load_rescue(maze, agent.domain)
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
    agent: Agent,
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
    grid = agent.grid()
    check_free(out, overwrite)
    tasks = planfit.load_rescues(mazes, agent.domain)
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
    check_free(out, overwrite, folder=True)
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


def _print_means(runs: Any, by: list[str]) -> None:
    measures = [name for name in ("saved", "most_saved", "victims", "rooms_seen", "seconds", "value") if name in runs]
    means = runs.groupby(by, sort=False, dropna=False)[measures].mean().reset_index()
    means[by] = means[by].map(lambda value: f"{value:g}" if isinstance(value, float) else value).replace("nan", "none")
    rows = [[*row[: len(by)], *(f"{mean:z.2f}" for mean in row[len(by) :])] for row in means.itertuples(index=False)]
    print_table(f"Means of {counted(len(runs), 'simulated run')}", [*by, *measures], rows, len(by))


def _say_written(out: Path | None) -> None:
    if out:
        print(f"\nWrote {out}")
