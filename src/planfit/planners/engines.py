"""What planfit knows of unified-planning's engines without importing them."""

import sys
from importlib.util import find_spec
from typing import NamedTuple


class Engine(NamedTuple):
    name: str
    optimal: bool
    """For the costs that it reads: without `costs`, that is for unit costs alone."""
    costs: bool
    negation: bool
    conditional_effects: bool
    module: str = "unified_planning"
    no_plan: str = r"^status: UNSOLVABLE_PROVEN$"
    """What its log shows when it has proven that there is no plan."""

    @property
    def installed(self) -> bool:
        return self.module in sys.modules or find_spec(self.module) is not None


# The status of these engines cannot be trusted either way. Pyperplan and SymK say "incomplete" after a search that, as
# run here, is complete. Fast Downward and SymK say "proven" when their driver script has crashed.
_PYPERPLAN = r"^status: UNSOLVABLE_"
_DOWNWARD = r"^(translate exit code: 10|search exit code: 11)\s*$"
_SYMK = _DOWNWARD + r"|^search exit code: 12\s*$"

# The strongest optimal engine comes first.
KNOWN = {
    engine.name: engine
    for engine in (
        Engine("fast-downward-opt", True, True, True, False, "up_fast_downward", _DOWNWARD),
        Engine("symk-opt", True, True, True, True, "up_symk", _SYMK),
        Engine("pyperplan-opt", True, False, False, False, "up_pyperplan", _PYPERPLAN),
        Engine("fast-downward", False, True, True, True, "up_fast_downward", _DOWNWARD),
        Engine("symk", False, True, True, True, "up_symk", _SYMK),
        Engine("pyperplan", False, False, False, False, "up_pyperplan", _PYPERPLAN),
    )
}
