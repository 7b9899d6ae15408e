"""Rewrite domains/sokoban.pddl, and a problem for each level in problems/sokoban/levels.txt."""

import sys
from pathlib import Path

import planfit

checkout = Path(__file__).parent.parent
root = Path(sys.argv[1]) if len(sys.argv) > 1 else checkout
problems = planfit.sokoban_problems(planfit.read_levels(checkout / "problems/sokoban/levels.txt"))
planfit.write_texts(
    root,
    {"domains/sokoban.pddl": planfit.sokoban_domain()}
    | {f"problems/sokoban/{name}.pddl": problems[name] for name in problems},
)
