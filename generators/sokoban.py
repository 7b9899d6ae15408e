"""Rewrite domains/sokoban.pddl, and problems/sokoban/ from the levels in src/planfit/examples/levels.txt."""

import sys
from pathlib import Path

import planfit

checkout = Path(__file__).parent.parent
root = Path(sys.argv[1]) if len(sys.argv) > 1 else checkout
levels = checkout / "src/planfit/examples/levels.txt"
problems = planfit.sokoban_problems(planfit.read_levels(levels))
planfit.write_texts(
    root,
    {"domains/sokoban.pddl": planfit.sokoban_domain(), "problems/sokoban/levels.txt": levels.read_text("utf-8")}
    | {f"problems/sokoban/{name}.pddl": problems[name] for name in problems},
)
