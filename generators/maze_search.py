"""Rewrite domains/maze-search.pddl. Its problems come with the public data, through `planfit import kryven-mst`."""

import sys
from pathlib import Path

import planfit

root = Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parent.parent
planfit.write_texts(root, {"domains/maze-search.pddl": planfit.search_domain()})
