"""Rewrite the Hanoi domains and problems/hanoi/. To add a puzzle, copy this script and planfit/puzzles/hanoi.py."""

import sys
from pathlib import Path

import planfit

root = Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parent.parent
hanoi = planfit.Hanoi()
problems = hanoi.problems(planfit.hanoi_tasks())
domains = {"domains/hanoi.pddl": hanoi.domain(), "domains/hanoi-moves.pddl": planfit.Hanoi(whole_moves=True).domain()}
planfit.write_texts(root, domains | {f"problems/hanoi/{name}.pddl": problems[name] for name in problems})
