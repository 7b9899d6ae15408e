"""A user's own model or heuristic, named on the command line as `module:name`."""

import pkgutil
import sys
from pathlib import Path
from typing import Any

from planfit.errors import PlanfitError
from planfit.files import protect

loaded: dict[str, Any] = {}
"""By reference. Workers are sent these, as they may not have the module."""


def load_object(reference: str) -> Any:
    """The module is looked for among the installed packages, and then in the working directory."""
    if reference in loaded:
        return loaded[reference]
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))
    try:
        found = pkgutil.resolve_name(reference)
    except (AttributeError, ImportError, SyntaxError, ValueError) as error:
        raise PlanfitError(
            f"Cannot load '{reference}': {error}. Write module:name, for a module that is installed or in this folder."
        ) from None
    if file := getattr(sys.modules.get(reference.partition(":")[0]), "__file__", None):
        protect(file)
    return loaded.setdefault(reference, found)
