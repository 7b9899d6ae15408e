"""Times pymimir's state space for state_graph.py, which runs this file under Python 3.14.

Takes a domain and a problem. Prints the CPU seconds and the states as JSON, or null if pymimir refuses the task.
"""

import json
import os
import sys
import time
from pathlib import Path

import pymimir


def measure(domain: Path, problem: Path) -> dict[str, float] | None:
    try:
        parsed = pymimir.Problem(pymimir.Domain(domain), problem, mode="grounded")
    except RuntimeError, ValueError:
        return None
    start = time.process_time()
    space = pymimir.StateSpaceSampler.new(parsed, symmetry_pruning=False)
    return {"seconds": time.process_time() - start, "states": space.num_states()}


if __name__ == "__main__":
    with os.fdopen(os.dup(1), "w") as answer:
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # pymimir logs from C++
        json.dump(measure(*map(Path, sys.argv[1:])), answer)
