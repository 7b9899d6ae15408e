"""Rewrite domains/rescue.pddl, and the standard mazes in problems/rescue/ as text and as PDDL."""

import sys
from pathlib import Path

import planfit

root = Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parent.parent
texts = {"domains/rescue.pddl": planfit.rescue_domain(), "domains/rescue-timed.pddl": planfit.timed_rescue_domain()}
for name, maze in planfit.standard_mazes().items():
    texts[f"problems/rescue/{name}.txt"] = maze.text()
    texts[f"problems/rescue/{name}.pddl"] = planfit.rescue_problem(name, maze)
planfit.write_texts(root, texts)
