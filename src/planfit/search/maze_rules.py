"""Checks that a maze's PDDL has the rules that the maze search assumes.

The search runs on a map, not on PDDL states. So an edit may decide which actions exist, as a wall or a one-way door
does, but not what an action needs or does during a run, nor what the goal is.
"""

from collections.abc import Callable, Collection, Iterable
from typing import NamedTuple

from planfit.errors import PlanfitError
from planfit.pddl.syntax import Source
from planfit.pddl.task import Condition, Grounding, Task

_PREDICATES = ("at", "hidden", "explored", "victim-at", "saved", "sees", "in-room", "centre")
"""Those that the search relies on. An action may change any other, as long as no action or goal reads it."""


class Assumed(NamedTuple):
    """What the search takes a ground action to need and to do, as literals such as `(not (at r1c2))`."""

    needs: set[str]
    effects: set[str]


def _move(_direction: str, here: str, to: str) -> Assumed:
    return Assumed({f"(at {here})"}, {f"(at {to})"} | ({f"(not (at {here}))"} if here != to else set()))


def _explore(cell: str, room: str) -> Assumed:
    return Assumed({f"(at {cell})", f"(hidden {room})"}, {f"(explored {room})", f"(not (hidden {room}))"})


def _rescue(cell: str, room: str) -> Assumed:
    needs = {f"(at {cell})", f"(victim-at {cell})", f"(explored {room})"}
    return Assumed(needs, {f"(saved {cell})", f"(not (victim-at {cell}))"})


Actions = dict[tuple[str, int], Callable[..., Assumed]]
"""By name and number of arguments."""
SEARCH_ACTIONS: Actions = {("move", 3): _move}
RESCUE_ACTIONS: Actions = SEARCH_ACTIONS | {("explore", 2): _explore, ("rescue", 2): _rescue}


def cannot_follow(problem: Source, cause: str, near: str = "") -> PlanfitError:
    return problem.error(
        f"the maze search cannot follow this task, because {cause}. Undo that edit of the domain or problem. To keep "
        'it, use `planfit solve`, or for a study put kind = "pddl" in study.toml.',
        near=near,
    )


def checked_actions(task: Task, problem: Source, known: Actions) -> list[str]:
    """The ground actions that can ever be legal. Refuses a task in which one is not as the search assumes."""
    grounding, fixed = task.grounding, _fixed_atoms(task)
    legal = []
    for operator in grounding.operators:
        if (needs := _literals(grounding, operator.precondition, fixed)) is None:
            continue
        action = grounding.actions[operator.action]
        name, *arguments = action[1:-1].split()
        if (name, len(arguments)) not in known:
            raise cannot_follow(problem, f"it has the action {action}")
        effects = set()
        for when, atom, adds in operator.effects:
            if _is_relied_on(grounding.atoms[atom]) and (guard := _literals(grounding, when, fixed)) is not None:
                effect = grounding.atoms[atom] if adds else f"(not {grounding.atoms[atom]})"
                effects.add(f"(when {' '.join(sorted(guard - needs))} {effect})" if guard - needs else effect)
        assumed = known[name, len(arguments)](*arguments)
        _compare(problem, f"the precondition of {action}", needs, assumed.needs)
        _compare(problem, f"the effect of {action}", effects, assumed.effects)
        if grounding.costs[operator.action] != grounding.cost_scale:
            raise cannot_follow(problem, f"{action} has a cost of its own", near=":metric")
        if operator.updates:
            raise cannot_follow(problem, f"{action} changes {grounding.fluents[operator.updates[0].fluent]}")
        legal.append(action)
    return list(dict.fromkeys(legal))


def check_start_and_goal(task: Task, problem: Source, start: Iterable[str], goal: Iterable[str]) -> None:
    """Refuses a task unless these are its changing atoms at the start, and its goal."""
    _compare(problem, "the start", set(filter(_is_relied_on, task.initial_atoms)), set(start), near=":init")
    _compare(problem, "the goal", _literals(task.grounding, task.goal, {}) or set(), set(goal), near=":goal")


def _is_relied_on(atom: str) -> bool:
    return atom[1:-1].split()[0] in _PREDICATES


def _compare(problem: Source, part: str, found: set[str], assumed: Collection[str], near: str = "") -> None:
    if extra := found.difference(assumed):
        literal = "a disjunction or quantifier that changes during a run" if "@" in min(extra) else min(extra)
        raise cannot_follow(problem, f"{part} has {literal}", near)
    if missing := set(assumed) - found:
        raise cannot_follow(problem, f"{part} lacks {min(missing)}", near)


def _literals(grounding: Grounding, condition: Condition, fixed: dict[int, bool]) -> set[str] | None:
    """The literals of a condition that can change, or None if it never holds."""
    wanted = [(atom, True) for atom in condition.true] + [(atom, False) for atom in condition.false]
    if any(fixed.get(atom, value) != value for atom, value in wanted):
        return None
    names = grounding.atoms
    return {names[atom] if value else f"(not {names[atom]})" for atom, value in wanted if atom not in fixed}


def _fixed_atoms(task: Task) -> dict[int, bool]:
    """The truth of the user's own atoms that no action changes, and of formulas such as `(or (road ?c) (lawn ?c))`."""
    grounding = task.grounding
    effects = {(effect.atom, effect.adds) for operator in grounding.operators for effect in operator.effects}
    fixed = {
        atom: atom in task.initial
        for atom, name in enumerate(grounding.atoms[: grounding.basic_count])
        if (atom, atom not in task.initial) not in effects and not _is_relied_on(name)
    }
    for stratum in grounding.strata:
        if all(atom in fixed for rule in stratum for atom in rule.body.true + rule.body.false):
            # No rule here reads another, so all have the same head.
            fixed[stratum[0].head] = any(_literals(grounding, rule.body, fixed) is not None for rule in stratum)
    return fixed
