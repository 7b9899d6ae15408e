"""Rewrite domains/warehouse.pddl and problems/warehouse/."""

import sys
from pathlib import Path

import planfit

root = Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parent.parent
problems = {f"problems/warehouse/{name}.pddl": text for name, text in planfit.warehouse_problems().items()}
planfit.write_texts(root, {"domains/warehouse.pddl": planfit.warehouse_domain()} | problems)
