"""A small warehouse, in which a worker collects the two items of an order and brings them to the packing bench.

Every order has the same start, so an onlooker has a goal to recognise.
"""

from itertools import combinations

FLOOR = """
t...g
.#.#.
r#b#.
.#.#.
l.P.n
"""
"""P is the packing bench, # a rack, and a small letter the place of the item with that initial."""
ITEMS = ("bolts", "glue", "labels", "nails", "rope", "tape")

_DOMAIN = """\
; A worker walks the aisles with a cart, and takes items from the shelves.
(define (domain warehouse)
  (:requirements :strips :typing)
  (:types place item)
  (:predicates
    (worker-at ?place - place)
    (next-to ?from - place ?to - place)
    (kept-at ?item - item ?place - place)
    (on-shelf ?item - item)
    (in-cart ?item - item))
  (:action walk
    :parameters (?from - place ?to - place)
    :precondition (and (worker-at ?from) (next-to ?from ?to))
    :effect (and (not (worker-at ?from)) (worker-at ?to)))
  (:action take
    :parameters (?item - item ?place - place)
    :precondition (and (worker-at ?place) (kept-at ?item ?place) (on-shelf ?item))
    :effect (and (not (on-shelf ?item)) (in-cart ?item)))
  (:action put-back
    :parameters (?item - item ?place - place)
    :precondition (and (worker-at ?place) (kept-at ?item ?place) (in-cart ?item))
    :effect (and (not (in-cart ?item)) (on-shelf ?item))))
"""


def warehouse_domain() -> str:
    """The PDDL domain of a warehouse, in which a worker collects two items and brings them to the bench.

    Returns:
        The domain's text.
    """
    return _DOMAIN


def warehouse_problems() -> dict[str, str]:
    """The PDDL of each of the 15 orders, by a name such as `bolts-glue`.

    Returns:
        The texts by name, for `write_tasks`.
    """
    lines = FLOOR.split()
    cells = {(row, column): mark for row, line in enumerate(lines) for column, mark in enumerate(line) if mark != "#"}
    names = {cell: "bench" if mark == "P" else f"r{cell[0] + 1}c{cell[1] + 1}" for cell, mark in cells.items()}
    kept = {item: names[cell] for item in ITEMS for cell, mark in cells.items() if mark == item[0]}
    facts = [
        "(worker-at bench)",
        *(f"(on-shelf {item}) (kept-at {item} {place})" for item, place in kept.items()),
        *(
            f"(next-to {names[a]} {names[b]}) (next-to {names[b]} {names[a]})"
            for a, b in combinations(cells, 2)
            if abs(a[0] - b[0]) + abs(a[1] - b[1]) == 1
        ),
    ]
    start = "".join(f"\n    {fact}" for fact in facts)
    return {
        f"{first}-{second}": (
            f"(define (problem warehouse-{first}-{second})\n"
            "  (:domain warehouse)\n"
            f"  (:objects {' '.join(ITEMS)} - item\n    {' '.join(names.values())} - place)\n"
            f"  (:init{start})\n"
            f"  (:goal (and (in-cart {first}) (in-cart {second}) (worker-at bench))))\n"
        )
        for first, second in combinations(ITEMS, 2)
    }
