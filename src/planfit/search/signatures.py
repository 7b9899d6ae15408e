"""Numbers that name a position or an option, and stay the same from one study to the next.

Objects that the rules cannot tell apart are renamed by the part that they play in the goal. So two tasks that differ
only in their colours have the same signatures, and what is learnt of one carries over to the other.
"""

from collections import defaultdict
from functools import lru_cache
from hashlib import blake2b

import numpy as np

from planfit.arrays import Array
from planfit.pddl.task import Task
from planfit.search.space import StateSpace

POSITION, OPTION, GESTURE, SCHEMA, FIRST_ARGUMENT = range(5)
"""A gesture is an action whichever of some interchangeable objects it moves."""
ARGUMENTS = 4
MIX = 0x2545F4914F6CDD1D
"""a + MIX * b is a signature of the ordered pair."""


@lru_cache(maxsize=4096)
def signature(text: str) -> int:
    return int.from_bytes(blake2b(text.encode(), digest_size=8).digest(), "little", signed=True)


def option_signatures(task: Task, space: StateSpace, states: Array, task_key: str = "") -> Array:
    """For each option of the states: its position, itself, and its action's gesture, name and first arguments.

    `task_key` stands for a goal that is too complex to be named by its atoms.
    """
    salt, atoms, fluents, actions = _signatures(task, task_key)
    edges, degrees = space.edges(states)
    position = space.packing.truth(space.states[states])[:, : len(atoms)] @ atoms + salt
    position += space.states[states, space.packing.fluent_words] @ fluents
    rows = np.column_stack((np.repeat(position, degrees), actions[space.store.edge_action[edges]]))
    rows[:, OPTION] += rows[:, POSITION]
    return rows


@lru_cache(maxsize=256)
def _signatures(task: Task, task_key: str) -> tuple[int, Array, Array, Array]:
    grounding = task.grounding
    goal = [_words(grounding.atoms[atom]) for atom in task.goal.true]
    goal += [["not", *_words(grounding.atoms[atom])] for atom in task.goal.false]
    opaque = any("@" in words[0] or "@" in words[-1] for words in goal)  # a complex goal, compiled to a bare atom
    new_name = {} if opaque else _renaming(goal, grounding.interchangeable)

    def renamed(words: list[str]) -> str:
        return " ".join([words[0], *(new_name.get(word, word) for word in words[1:])])

    salt = signature(repr((task_key if opaque else sorted(map(renamed, goal)), grounding.static_facts)))
    atoms = [signature(renamed(_words(atom))) for atom in grounding.atoms[: grounding.basic_count]]
    fluents = [signature(f"= {renamed(_words(name))} / {grounding.value_scale}") for name in grounding.fluents]
    blank = {name: "?" for names in grounding.interchangeable for name in names}
    actions = np.zeros((len(grounding.actions), 3 + ARGUMENTS), np.int64)
    for row, words in zip(actions, map(_words, grounding.actions), strict=True):
        row[0] = signature(f"do {renamed(words)}")
        row[1] = signature(" ".join(blank.get(word, word) for word in words))
        row[2 : 2 + len(words)] = [signature(word) for word in words[: 1 + ARGUMENTS]]
    return salt, np.array(atoms, np.int64), np.array(fluents, np.int64), actions


def _words(name: str) -> list[str]:
    return name.replace("(", " ").replace(")", " ").split()


def _renaming(goal: list[list[str]], classes: tuple[tuple[str, ...], ...]) -> dict[str, str]:
    """Order each class by colour refinement over the goal's atoms. Any order is a true symmetry, so ties do no harm."""
    colour = {name: names[0] for names in classes for name in names}
    distinct = 0
    while distinct < (distinct := len(set(colour.values()))):
        roles = defaultdict(list)
        for words in goal:
            for place, word in enumerate(words):
                roles[word].append((place, [colour.get(other, other) for other in words]))
        colour = {name: f"#{signature(repr((old, sorted(roles[name]))))}" for name, old in colour.items()}
    return {
        old: new for names in classes for old, new in zip(sorted(names, key=colour.__getitem__), names, strict=True)
    }
