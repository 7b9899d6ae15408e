"""The same study in other PDDL: STRIPS for ADL or the reverse, with every object renamed."""

import hashlib
import re
from collections import defaultdict

import planfit

BLOCKS_ADL = """(define (domain piles) (:requirements :adl) (:types block column - support)
  (:predicates (on ?b - block ?s - support))
  (:action put :parameters (?to - support ?b - block)
    :precondition (and (not (= ?b ?to)) (forall (?x - block) (and (not (on ?x ?b)) (not (on ?x ?to)))))
    :effect (and (on ?b ?to) (forall (?s - support) (when (on ?b ?s) (not (on ?b ?s)))))))"""

SOKOBAN_ADL = """(define (domain crates) (:requirements :adl) (:types cell direction)
  (:predicates (player-at ?c - cell) (box-at ?c - cell) (leads ?d - direction ?from ?to - cell) (store ?c - cell))
  (:action move :parameters (?d - direction ?from ?to - cell)
    :precondition (and (player-at ?from) (not (box-at ?to)) (leads ?d ?from ?to))
    :effect (and (player-at ?to) (not (player-at ?from))))
  (:action push :parameters (?d - direction ?from ?to ?beyond - cell)
    :precondition (and (player-at ?from) (box-at ?to) (not (box-at ?beyond))
                       (leads ?d ?from ?to) (leads ?d ?to ?beyond))
    :effect (and (player-at ?to) (box-at ?beyond) (not (player-at ?from)) (not (box-at ?to)))))"""


def reworded(study):
    """For the domains `blocks`, `rush-hour` and `sokoban`."""
    name = re.search(r"\(domain ([\w-]+)", study.tasks.domain.text)[1]
    domain, reword = {
        "blocks": (BLOCKS_ADL, blocks),
        "rush-hour": (rush_hour_strips(), rush_hour),
        "sokoban": (SOKOBAN_ADL, sokoban),
    }[name]
    problems, actions = {}, {}
    for task in study.decisions.task_names:
        text = re.sub(r";.*", "", study.tasks.problems[task].text)
        objects = re.search(r"\(:objects([^)]*)\)", text)[1]
        start, goal = (facts(part) for part in text.split("(:init")[1].split("(:goal"))
        start, goal, actions[task] = reword(start, goal)
        objects = re.sub(r"(?<!- )(?<!\S)\w[\w-]*", lambda found: renamed(found[0]), objects)
        problems[task] = (
            f"(define (problem p) (:domain {re.search(r'\(domain ([\w-]+)', domain)[1]}) (:objects {objects})\n"
            f"(:init {' '.join(map(spelt, start))})\n(:goal {goal}))"
        )
    played = zip(study.steps["task"], study.steps["action"], strict=True)
    steps = study.steps.assign(action=[spelt(actions[task](*action[1:-1].split())) for task, action in played])
    return planfit.Study(planfit.TaskSet.from_texts(domain, problems), steps)


def facts(text):
    return [tuple(fact.split()) for fact in re.findall(r"\(([^()]+)\)", text)]


def renamed(name):
    return "o" + hashlib.sha256(name.encode()).hexdigest()[:8]


def spelt(fact):
    return f"({' '.join([fact[0], *map(renamed, fact[1:])])})"


def all_of(goal):
    return f"(and {' '.join(map(spelt, goal))})"


def blocks(start, goal):
    return [fact for fact in start if fact[0] == "on"], all_of(goal), lambda _, block, __, to: ("put", to, block)


def sokoban(start, goal):
    start = [fact for fact in start if fact[0] != "clear"] + [("store", cell) for _, cell in goal]
    return start, "(forall (?c - cell) (imply (store ?c) (box-at ?c)))", lambda *action: action


def rush_hour_strips():
    """An action for each number of cells that a car enters and leaves. It ends on the last of those that it enters."""
    predicates, actions = [], []
    for enters, leaves in [(1, 1), (2, 2), (3, 2), (3, 3), (4, 2)]:
        entered, left = [f"?e{n}" for n in range(enters)], [f"?l{n}" for n in range(leaves)]
        cells = " ".join(["?from", "?to", *entered, *left])
        predicates.append(f"(road-{enters}-{leaves} ?v - car {cells} - cell)")
        actions.append(
            f"(:action drive-{enters}-{leaves} :parameters (?v - car {cells} - cell)\n"
            f" :precondition (and (road-{enters}-{leaves} ?v {cells}) (at ?v ?from) "
            f"{' '.join(f'(free {cell})' for cell in entered)})\n"
            f" :effect (and (not (at ?v ?from)) (at ?v ?to) {' '.join(f'(free {cell})' for cell in left)} "
            f"{' '.join(f'(not (free {cell}))' for cell in entered[-leaves:])}))"
        )
    return (
        "(define (domain traffic) (:requirements :strips :typing) (:types car cell)\n"
        f"(:predicates (at ?v - car ?p - cell) (free ?c - cell) {' '.join(predicates)})\n{'\n'.join(actions)})"
    )


def rush_hour(start, goal):
    cells = defaultdict(list)
    for fact in start:
        cells[fact[:-1]].append(fact[-1])
    roads = {}
    for _, car, here, there in (fact for fact in start if fact[0] == "lane"):
        after = cells["covers", car, there]
        entered = sorted(cells["enters", car, here, there], key=after.__contains__)
        left = [cell for cell in cells["covers", car, here] if cell not in after]
        roads[car, here, there] = f"{len(entered)}-{len(left)}", (car, here, there, *entered, *left)
    free = {fact[-1] for fact in start if fact[0] == "covers"} - set(cells["occupied",])
    start = [fact for fact in start if fact[0] == "at"] + [("free", cell) for cell in sorted(free)]
    start += [(f"road-{kind}", *arguments) for kind, arguments in roads.values()]
    return start, all_of(goal), lambda _, *slide: (f"drive-{roads[slide][0]}", *roads[slide][1])
