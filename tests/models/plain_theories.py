"""The theories written plainly and slowly, for STRIPS tasks, with states as sets of atoms."""

import math
from collections import defaultdict
from functools import cache

from planfit.search.signatures import signature


def normalised(weights):
    return {key: weight / sum(weights.values()) for key, weight in weights.items()}


def softmax(logits):
    return normalised({key: math.exp(logit - max(logits.values())) for key, logit in logits.items()})


def mixture(*parts):
    return {key: sum(weight * part[key] for weight, part in parts) for key in parts[0][1]}


def behind(values):
    least = min(values.values())
    return {key: 0 if value == least else min(value - least, 10) for key, value in values.items()}


def has_stand_in(atom, state):
    """Whether, for some argument, exactly one true atom differs from this one in that argument alone."""
    words, true = atom[1:-1].split(), [other[1:-1].split() for other in state]
    return any(
        sum(other[:place] == words[:place] and other[place + 1 :] == words[place + 1 :] for other in true) == 1
        for place in range(1, len(words))
    )


class Plain:
    def __init__(self, task):
        grounding = task.grounding
        self.needs, self.adds, self.deletes = {}, {}, {}
        for operator in grounding.operators:
            name = grounding.actions[operator.action]
            self.needs[name] = {grounding.atoms[atom] for atom in operator.precondition.true}
            self.adds[name] = {grounding.atoms[effect.atom] for effect in operator.effects if effect.adds}
            self.deletes[name] = {grounding.atoms[effect.atom] for effect in operator.effects if not effect.adds}
        self.start = frozenset(task.initial_atoms)
        self.goal = frozenset(grounding.atoms[atom] for atom in task.goal.true)
        for method in ("successors", "costs", "order", "steps_to", "votes", "chains"):
            setattr(self, method, cache(getattr(self, method)))

    def successors(self, state):
        legal = sorted(action for action, needs in self.needs.items() if needs <= state)
        return {action: (state - self.deletes[action]) | self.adds[action] for action in legal}

    def layers(self, state):
        seen, layer = {state}, {state}
        while layer:
            yield layer
            layer = {after for each in layer for after in self.successors(each).values()} - seen
            seen |= layer

    def evenly(self, state):
        return normalised(dict.fromkeys(self.successors(state), 1))

    def costs(self, state):
        """h-add of each atom."""
        cost = defaultdict(lambda: math.inf, dict.fromkeys(state, 0))
        while True:
            before = dict(cost)
            for action, needs in self.needs.items():
                for atom in self.adds[action]:
                    cost[atom] = min(cost[atom], 1 + sum(cost[need] for need in needs))
            if cost == before:
                return cost

    def heuristic(self, state):
        return sum(min(self.costs(state)[atom], 1000) for atom in self.goal)

    def order(self):
        """From the true state graph: A is before B if B never holds just after A is achieved."""
        kept = {
            (first, second)
            for layer in self.layers(self.start)
            for state in layer
            for action, after in self.successors(state).items()
            for first in self.adds[action] & self.goal
            for second in after & self.goal
        }
        before = {(a, b) for a in self.goal for b in self.goal if (a, b) not in kept and (a, a) in kept}
        for _ in self.goal:
            before |= {(a, c) for a, b in before for middle, c in before if b == middle}
        return {(a, b) for a, b in before if (b, a) not in before}

    def settled(self, state):
        return sum(all(a in state for a, b in self.order() if b == goal) for goal in self.goal & state)

    def steps_to(self, state, settled):
        for steps, layer in enumerate(self.layers(state)):
            if any(self.settled(each) >= settled for each in layer):
                return steps
        return math.inf

    def steps_by(self, state, settled):
        return {action: 1 + self.steps_to(after, settled) for action, after in self.successors(state).items()}

    def chains(self, state, atom, length):
        """The chance that a chain from this atom ends in each action, with exactly so many actions."""

        def penalty(action):
            unmet = self.needs[action] - state
            elsewhere = [need for need in unmet & self.deletes[action] if has_stand_in(need, state)]
            return 0.5 * sum(self.costs(state)[need] for need in unmet) + 8 * len(elsewhere)

        ends = defaultdict(float)
        achievers = {action: -penalty(action) for action, adds in self.adds.items() if atom in adds}
        for action, share in softmax({a: logit for a, logit in achievers.items() if logit > -math.inf}).items():
            unmet = self.needs[action] - state
            if length == 1 and not unmet:
                ends[action] += share
            for need in unmet if length > 1 else ():
                for end, chance in self.chains(state, need, length - 1).items():
                    ends[end] += share * chance / len(unmet)
        return ends

    def votes(self, state, budget):
        options = list(self.successors(state))
        votes = dict.fromkeys(options, 0)
        for sample in range(8):
            random = signature(f"{' '.join(options)} {sample}") % (2**31 - 2) + 1
            frontier, closed, seen = [(0, 0, state, 0, None)], set(), []
            while frontier and len(closed) < budget and not any(self.goal <= after for *_, after in seen):
                frontier.remove(node := min(frontier, key=lambda node: node[:2]))
                *_, here, steps, first = node
                if here in closed:
                    continue
                closed.add(here)
                for action, after in self.successors(here).items():
                    if first is None or after not in closed:
                        random = random * 48271 % (2**31 - 1)
                        frontier.append((self.heuristic(after) + steps, random, after, steps + 1, first or action))
                        seen.append(((self.heuristic(after), steps), first or action, after))
            best = min(value for value, _, _ in seen)
            winners = {action for value, action, _ in seen if value == best}
            for action in winners:
                votes[action] += 1 / len(winners) / 8
        return votes

    def habits(self, state):
        return self.evenly(state)

    def boltzmann(self, state, rationality):
        return softmax({a: -rationality * gap for a, gap in behind(self.steps_by(state, len(self.goal))).items()})

    def hill_climbing(self, state, greed):
        values = {action: self.heuristic(after) for action, after in self.successors(state).items()}
        return softmax({action: -greed * gap for action, gap in behind(values).items()})

    def near_goal(self, state, reach):
        steps = self.steps_by(state, len(self.goal))
        sees = 1 / (1 + (min(steps.values()) / reach) ** 4)
        optimal = normalised({action: gap == 0 for action, gap in behind(steps).items()})
        return mixture((sees, optimal), (1 - sees, self.evenly(state)))

    def means_ends(self, state, persistence, focus, guessing):
        mass, unmet = {action: guessing * share for action, share in self.evenly(state).items()}, self.goal - state
        for atom in unmet:
            for length in range(1, 13):
                for action, chance in self.chains(state, atom, length).items():
                    mass[action] += persistence ** (length - 1) * chance / len(unmet)
        return normalised({action: value**focus for action, value in mass.items()})

    def subgoals(self, state, ambition, foresight, precision):
        """Sums over the number of goals and the depth that are drawn."""
        steps = {k: self.steps_by(state, min(self.settled(state) + k, len(self.goal))) for k in (1, 2, 3, 4)}
        policy = {k: softmax({a: -precision * gap for a, gap in behind(steps[k]).items()}) for k in steps}
        policy[0], further, parts = self.evenly(state), foresight / (1 + foresight), []
        for aim in steps:
            of_aim = ambition ** (aim - 1) * (1 - ambition if aim < 4 else 1)
            for depth in range(1, 31):
                of_depth = further ** (depth - 1) * (1 - further if depth < 30 else 1)
                goals = max((k for k in range(1, aim + 1) if min(steps[k].values()) <= depth), default=0)
                parts.append((of_aim * of_depth, policy[goals]))
        return mixture(*parts)

    def best_first(self, state, budget, guessing):
        goes_on, parts = budget / (1 + budget), [(guessing, self.evenly(state))]
        for drawn in range(1, 65):
            chance = goes_on ** (drawn - 1) * (1 - goes_on if drawn < 64 else 1)
            parts.append(((1 - guessing) * chance, self.votes(state, 2 ** int(math.log2(drawn)))))
        return mixture(*parts)

    def with_habits(self, probabilities, path, undo, revisit, detour, follow_up):
        """`path` is the trial's states so far."""
        here, before = path[-1], path[-2] if len(path) > 1 else None
        offered = list(self.successors(before).values()) if before else []
        changes = [(after - before, before - after) for after in offered]
        weights = {}
        for action, after in self.successors(here).items():
            liking = undo if after == before else revisit * (after in path) + detour * (after in offered)
            liking += follow_up * ((after - here, here - after) not in changes)
            weights[action] = probabilities[action] * math.exp(liking)
        return normalised(weights)
