"""The two reference pages as Markdown: one from the public names, and one from the command line."""

import inspect
from collections import defaultdict

import typer

import planfit
from planfit.cli.main import app

SECTIONS = {
    "Studies": ["studies", "importers", "demo", "examples"],
    "Models": ["models", "inference"],
    "Scores and checks": ["evaluation"],
    "Recognising goals": ["recognition"],
    "Reports and figures": ["report"],
    "Experiments": ["experiment"],
    "Puzzles": ["puzzles"],
    "The rescue agent": ["rescue"],
    "PDDL, search and planners": ["environments", "pddl", "search", "planners", "files"],
    "Errors": ["errors"],
}
"""The packages whose public names each section holds."""


def api_reference():
    section_of = {package: title for title, packages in SECTIONS.items() for package in packages}
    entries = defaultdict(list)
    for name in planfit.__all__:
        value = getattr(planfit, name)
        if callable(value):
            entries[section_of[value.__module__.split(".")[1]]].append(_directive(name, value))
    names = ", ".join(f"`{name}`" for name in planfit.MODEL_NAMES)
    entries["Models"].append(f".. py:data:: planfit.MODEL_NAMES\n\n   The models of tasks other than mazes: {names}.")
    return "".join(f"## {title}\n\n```{{eval-rst}}\n{'\n\n'.join(entries[title])}\n```\n\n" for title in SECTIONS)


def _directive(name, value):
    if not inspect.isclass(value):
        return f".. autofunction:: planfit.{name}"
    # These bases have their own entries, or are Python's.
    base_is_described = {planfit.Model, planfit.Environment, Exception, tuple} & set(value.__mro__)
    return f".. autoclass:: planfit.{name}" + ("" if base_is_described else "\n   :inherited-members:")


def command_reference():
    return "".join(_described(command, name, level) for command, name, level in _commands(typer.main.get_command(app)))


def _commands(group, prefix="planfit", level=2):
    for name, command in sorted(group.commands.items()):
        yield command, f"{prefix} {name}", level
        if hasattr(command, "commands"):
            yield from _commands(command, f"{prefix} {name}", level + 1)


def _described(command, name, level):
    text = f"{'#' * level} {name}\n\n{command.help}\n\n"
    if hasattr(command, "commands"):
        return text
    context = typer.Context(command)
    records = [record for option in command.get_params(context) if (record := option.get_help_record(context))]
    rows = "".join(
        f"| `{flag}` | {meaning} |\n"
        for flag, meaning in ([cell.replace("|", r"\|") for cell in record] for record in records)
        if flag != "--help"
    )
    usage = " ".join([name, *command.collect_usage_pieces(context)])
    return f"{text}    {usage}\n\n| Option | Meaning |\n|---|---|\n{rows}\n"
