"""Help that reads as `import [OPTIONS] FORMAT SOURCE` and `--seed N`, where Typer writes `{format}` and `<int>`."""

import re
from typing import Any

from typer import Typer
from typer.core import TyperArgument, TyperCommand, TyperGroup

_VALUES = {"bool": "", "int": "N", "float": "NUMBER", "path": "PATH"}


def _label_values(parameters: list[Any], context: Any) -> list[Any]:
    for parameter in parameters:
        if isinstance(parameter, TyperArgument):
            parameter.metavar = parameter.name.upper()
            vars(parameter)["display_type_rich"] = lambda ctx: None  # an argument's name says what it is
        elif parameter.metavar is None:
            parameter.metavar = _VALUES.get(parameter.display_type(context).strip("<>").split()[0], "TEXT")
    return parameters


class _Command(TyperCommand):
    def get_params(self, ctx: Any) -> list[Any]:
        return _label_values(super().get_params(ctx), ctx)

    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        return [re.sub("[{}]", "", piece) for piece in super().collect_usage_pieces(ctx)]


class _Group(TyperGroup):
    def get_params(self, ctx: Any) -> list[Any]:
        return _label_values(super().get_params(ctx), ctx)


def use_plain_help(app: Typer) -> None:
    """For the app and every command that has been added to it."""
    app.info.cls = _Group
    for command in app.registered_commands:
        command.cls = _Command
    for group in app.registered_groups:
        if group.typer_instance:
            use_plain_help(group.typer_instance)
