"""A slow PDDL interpreter over sets of atoms, straight from the definitions. It shares no code with planfit."""

import math
import re
from itertools import product


def parse(text):
    stack = [[]]
    for token in re.findall(r"[()]|[^\s()]+", text.lower()):
        if token == "(":
            stack.append([])
        else:
            item = tuple(stack.pop()) if token == ")" else token
            stack[-1].append(item)
    return stack[0][0]


def typed(words):
    """The (name, type) pairs of `a b - t c`."""
    if "-" not in words:
        return [(name, "object") for name in words]
    dash = words.index("-")
    return [(name, words[dash + 1]) for name in words[:dash]] + typed(words[dash + 2 :])


def spell(atom):
    return f"({' '.join(atom)})"


def signed_predicates(formula, positive=True):
    match formula:
        case ("and" | "or", *parts):
            return {pair for part in parts for pair in signed_predicates(part, positive)}
        case ("not", part):
            return signed_predicates(part, not positive)
        case ("imply", first, second):
            return signed_predicates(first, not positive) | signed_predicates(second, positive)
        case ("exists" | "forall", _, part):
            return signed_predicates(part, positive)
    return {(formula[0], positive)}


class PlainTask:
    def __init__(self, domain, problem):
        sections = parse(domain)[2:] + parse(problem)[2:]
        single = {section[0]: section[1:] for section in sections}
        self.parents = typed(single[":types"])
        self.objects = typed(single[":constants"]) + typed(single[":objects"])
        self.actions = [section[1::2] for section in sections if section[0] == ":action"]
        self.rules = [section[1:] for section in sections if section[0] == ":derived"]
        self.start = frozenset(fact for fact in single[":init"] if fact[0] != "=")
        self.values = {fact[1]: float(fact[2]) for fact in single[":init"] if fact[0] == "="}
        self.goal = single[":goal"][0]
        self.has_metric = ":metric" in single
        self.level = {head[0]: 0 for head, _ in self.rules}
        for _ in self.rules:
            for head, body in self.rules:
                for name, positive in signed_predicates(body):
                    if name in self.level:
                        self.level[head[0]] = max(self.level[head[0]], self.level[name] + (not positive))

    def is_a(self, kind, wanted):
        if isinstance(wanted, tuple):
            return any(self.is_a(kind, option) for option in wanted[1:])
        return wanted in (kind, "object") or any(self.is_a(up, wanted) for down, up in self.parents if down == kind)

    def bindings(self, variables, outer):
        pairs = typed(variables)
        ranges = [[name for name, kind in self.objects if self.is_a(kind, wanted)] for _, wanted in pairs]
        return [outer | dict(zip([name for name, _ in pairs], choice, strict=True)) for choice in product(*ranges)]

    def holds(self, formula, atoms, binding):
        match formula:
            case ("and", *parts):
                return all(self.holds(part, atoms, binding) for part in parts)
            case ("or", *parts):
                return any(self.holds(part, atoms, binding) for part in parts)
            case ("not", part):
                return not self.holds(part, atoms, binding)
            case ("imply", first, second):
                return not self.holds(first, atoms, binding) or self.holds(second, atoms, binding)
            case ("exists", variables, part):
                return any(self.holds(part, atoms, inner) for inner in self.bindings(variables, binding))
            case ("forall", variables, part):
                return all(self.holds(part, atoms, inner) for inner in self.bindings(variables, binding))
            case ("=", first, second):
                return binding.get(first, first) == binding.get(second, second)
        return bound(formula, binding) in atoms

    def closure(self, state):
        """The state with its derived atoms."""
        atoms = set(state)
        for level in sorted(set(self.level.values())):
            size = -1
            while size < (size := len(atoms)):
                for (name, *variables), body in self.rules:
                    for binding in self.bindings(variables, {}) if self.level[name] == level else []:
                        if self.holds(body, atoms, binding):
                            atoms.add((name, *binding.values()))
        return atoms

    def changes(self, effect, atoms, binding):
        match effect:
            case ("and", *parts):
                for part in parts:
                    yield from self.changes(part, atoms, binding)
            case ("when", condition, part):
                if self.holds(condition, atoms, binding):
                    yield from self.changes(part, atoms, binding)
            case ("forall", variables, part):
                for inner in self.bindings(variables, binding):
                    yield from self.changes(part, atoms, inner)
            case ("increase", _, amount):
                yield "cost", int(amount) if isinstance(amount, str) else self.values[bound(amount, binding)]
            case ("not", atom):
                yield "delete", bound(atom, binding)
            case _:
                yield "add", bound(effect, binding)

    def options(self, state):
        """For each legal action, the next state and the cost."""
        atoms = self.closure(state)
        options = {}
        for name, parameters, precondition, effect in self.actions:
            for binding in self.bindings(parameters, {}):
                if self.holds(precondition, atoms, binding):
                    found = {"add": [], "delete": [], "cost": []}
                    for kind, item in self.changes(effect, atoms, binding):
                        found[kind].append(item)
                    after = state.difference(found["delete"]).union(found["add"])
                    options[spell((name, *binding.values()))] = after, sum(found["cost"]) if self.has_metric else 1
        return options

    def explore(self, limit):
        """The options of the first `limit` states in breadth-first order, and whether those are all the states."""
        graph, queue = {}, [self.start]
        for state in queue:
            if state not in graph:
                if len(graph) == limit:
                    return graph, False
                graph[state] = self.options(state)
                queue += [after for after, _ in graph[state].values()]
        return graph, True

    def is_goal(self, state):
        return self.holds(self.goal, self.closure(state), {})

    def distances(self, graph):
        """(least cost, fewest steps at that cost) for each state that has a plan, by Bellman and Ford's method."""
        best = {state: (0, 0) for state in graph if self.is_goal(state)}
        before = None
        while before != best:
            before = dict(best)
            for state, options in graph.items():
                for after, cost in options.values():
                    if after in best:
                        offer = (best[after][0] + cost, best[after][1] + 1)
                        best[state] = min(best.get(state, (math.inf, 0)), offer)
        return best


def bound(atom, binding):
    return tuple(binding.get(word, word) for word in atom)
