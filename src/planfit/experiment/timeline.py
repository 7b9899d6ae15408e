"""The condition and the pages of one participant.

Each person holds a slot, counted from 0. Among the first n slots, for any n, the conditions' counts differ by at most
one, and so do the counts of a page's tasks within a condition.
"""

import math
from typing import Any

import numpy as np

from planfit.experiment.settings import Settings


def timeline(settings: Settings, slot: int) -> tuple[str, list[dict[str, Any]]]:
    """The slot's condition, and its pages with one for each trial."""
    turn, group = divmod(slot, len(settings.conditions))
    condition, instruction = list(settings.conditions.items())[group]
    pages: list[dict[str, Any]] = []
    for index, page in enumerate(settings.pages):
        title, text = (part.replace("{condition}", instruction) for part in (page.title, page.text))
        shown = {"type": page.type, "title": title, "text": text}
        if page.type != "trials":
            pages.append(shown | {"questions": [question.model_dump() for question in page.questions]})
            continue
        names = settings.matching(page.tasks)
        order = _drawn(len(names), page.draw or len(names), turn, [settings.seed, index, 0])
        if page.shuffle:
            np.random.default_rng([settings.seed, index, 1, slot]).shuffle(order)
        trial = shown | {"type": "trial", "total": len(order), "practice": page.practice}
        pages += [trial | {"task": names[task], "number": number} for number, task in enumerate(order, start=1)]
    return condition, pages


def _drawn(count: int, wanted: int, turn: int, seed: list[int]) -> list[int]:
    """Deal from a shuffled ring of tasks, and shuffle again whenever a person's hand ends where the ring began."""
    cycle, hand = divmod(turn, math.lcm(count, wanted) // wanted)
    ring = np.random.default_rng([*seed, cycle]).permutation(count)
    return sorted(int(ring[(hand * wanted + card) % count]) for card in range(wanted))
