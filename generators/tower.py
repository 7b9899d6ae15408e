"""Rewrite domains/tower.pddl and problems/tower/."""

import sys
from pathlib import Path

import planfit

root = Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parent.parent
tower = planfit.Tower(heights=(3, 2, 1))
problems = tower.problems(planfit.berg_tasks())
domains = {"domains/tower.pddl": tower.domain(), "domains/tower-moves.pddl": planfit.Tower(whole_moves=True).domain()}
planfit.write_texts(root, domains | {f"problems/tower/{name}.pddl": problems[name] for name in problems})
