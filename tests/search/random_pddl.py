"""Small random lifted tasks that use all of classical PDDL."""

import random
from itertools import product

# `thing` is never declared itself, `amphibian` has two supertypes, and no object is a `ghost`.
TYPES = "car boat - thing amphibian - car amphibian - boat place ghost"
VARIABLE_TYPES = ["thing", "car", "boat", "place", "place", "object", "(either car place)", "ghost"]
# Few names, so that quantifiers shadow each other, and names such as a renaming of ?x would choose.
NAMES = ["?x", "?x", "?x1", "?y"]
CHANGING = {"p": 0, "q": 0, "r": 1, "s": 1, "link": 2}
STATIC = {"fixed": 1, "edge": 2}
DERIVED = {"d0": 1, "d1": 0, "d2": 2}
ONE_OF_EACH = "(p) (q) (r van) (s van) (link van van)"
CONSTANTS = ["van", "home"]


class RandomTask:
    """A domain and three problems, of which the first two have the same objects and static facts.

    A `wide` task has over 63 atoms, and things that are (at) one place at a time unless a random effect spoils that.
    """

    def __init__(self, seed, wide):
        self.random = random.Random(seed)
        self.wide = wide
        self.derived = dict(list(DERIVED.items())[: self.random.randint(0, 3)])
        self.readable = CHANGING | STATIC | self.derived
        self.things = ["van", "raft", "duck"][: self.random.randint(2, 3)]
        self.places = ["home", "yard", "dock", "lake"][: self.random.randint(3, 4) if wide else 2]
        self.has_costs = self.chance(0.5)
        self.domain = self.mixed_case(self.write_domain())
        shared = self.static_facts()
        self.problems = [self.mixed_case(self.write_problem(facts)) for facts in (shared, shared, self.static_facts())]

    def chance(self, probability):
        return self.random.random() < probability

    def some(self, make, least, most):
        return " ".join(make() for _ in range(self.random.randint(least, most)))

    def mixed_case(self, text):
        return " ".join(word.upper() if self.chance(0.2) else word for word in text.split(" "))

    def variables(self, least, most):
        names = list(dict.fromkeys(self.random.choices(NAMES, k=self.random.randint(least, most))))
        return names, " ".join(f"{name} - {self.random.choice(VARIABLE_TYPES)}" for name in names)

    def term(self, scope):
        return self.random.choice(scope if scope and self.chance(0.85) else CONSTANTS)

    def atom(self, predicates, scope):
        name = self.random.choice(list(predicates))
        return f"({' '.join([name, *(self.term(scope) for _ in range(predicates[name]))])})"

    def condition(self, scope, depth, positive, negative):
        """`positive` are the predicates allowed here, and `negative` those allowed under one more negation."""
        kinds = ["atom"] * 4 + ["not", "not", "and", "or", "or", "imply", "exists", "forall", "="]
        kind = self.random.choice(kinds) if depth else "atom"
        if kind == "atom":
            return self.atom(positive | ({"at": 2} if self.wide and self.chance(0.3) else {}), scope)
        if kind == "=":
            return f"(= {self.term(scope)} {self.term(scope)})"
        if kind in ("exists", "forall"):
            names, declared = self.variables(1, 2)
            return f"({kind} ({declared}) {self.condition(scope + names, depth - 1, positive, negative)})"
        if kind in ("and", "or"):
            least = int(self.chance(0.95))
            return f"({kind} {self.some(lambda: self.condition(scope, depth - 1, positive, negative), least, 3)})"
        negated = self.condition(scope, depth - 1, negative, positive)
        if kind == "not":
            return f"(not {negated})"
        return f"(imply {negated} {self.condition(scope, depth - 1, positive, negative)})"

    def any_condition(self, scope, depth):
        return self.condition(scope, depth, self.readable, self.readable)

    def effect(self, scope, depth):
        kind = self.random.choice(["add", "delete"] + ["when", "when", "forall", "and"] * (depth > 0))
        if kind == "when":
            return f"(when {self.any_condition(scope, 2)} {self.effect(scope, depth - 1)})"
        if kind == "forall":
            names, declared = self.variables(1, 1)
            return f"(forall ({declared}) {self.effect(scope + names, depth - 1)})"
        if kind == "and":
            return f"(and {self.some(lambda: self.effect(scope, depth - 1), 0, 3)})"
        atom = self.atom({"at": 2} if self.wide and self.chance(0.05) else CHANGING, scope)
        return atom if kind == "add" else f"(not {atom})"

    def action(self, name, names, declared, precondition="", effect=""):
        if self.chance(0.7):
            precondition += self.any_condition(names, 3)
        effect += self.some(lambda: self.effect(names, 3), 0 if effect else 1, 1 if effect else 2)
        if self.has_costs and self.chance(0.85):
            effect += f"(increase (total-cost) {self.random.choice([0, 1, 2, 7, f'(toll {self.term(names)})'])})"
        return f"(:action {name} :parameters ({declared}) :precondition (and {precondition}) :effect (and {effect}))"

    def travel(self, name):
        """An action on (at), written in one of the ways in which people move or remove a thing."""
        here, there, other = "(at ?t ?from)", "(at ?t ?to)", "(at ?u ?to)"
        guard = self.any_condition(["?t", "?from", "?to"], 1)
        precondition, effect = self.random.choice(
            [
                (here, f"(not {here}) {there}"),
                (here, f"{there} (not {here}) (when {guard} (not {there}))"),
                (here, f"(not {here}) (when {guard} {there})"),
                ("", f"(when {here} (and (not {here}) {there}))"),
                ("", f"(not {here})"),
                ("", f"(when {guard} (not {here}))"),
                (here, f"(forall (?p - place) (not (at ?t ?p))) {there}"),
                (here, f"(not {here}) {there} (not {other})"),
                (f"{here} {other}", f"(not {here}) (not {other}) {there} (at ?u ?from)"),
                ("", "(forall (?v - thing) (when (at ?v ?from) (and (not (at ?v ?from)) (at ?v ?to))))"),
                (here, f"(not {here}) (when {guard} {there}) (when (p) (at ?t home))"),
            ]
        )
        declared = "?from ?to - place ?t - thing" + " ?u - car" * ("?u" in effect)
        return self.action(name, ["?t", "?from", "?to"], declared, precondition, effect)

    def rules(self):
        lower = CHANGING | STATIC
        names = list(self.derived)
        while names:
            size = self.random.randint(1, 2)
            stratum = {name: self.derived[name] for name in names[:size]}
            for name in [*stratum, *self.random.choices(list(stratum), k=2)]:
                scope = ["?x", "?y"][: stratum[name]]
                declared = " ".join(f"{variable} - {self.random.choice(VARIABLE_TYPES)}" for variable in scope)
                readable = lower | stratum if self.chance(0.5) else stratum | {"link": 2, "r": 1}
                yield f"(:derived ({name} {declared}) {self.condition(scope, 3, readable, lower)})"
            lower, names = lower | stratum, names[size:]

    def write_domain(self):
        arities = self.readable | {"at": 2, "spare": 3}
        predicates = " ".join(f"({name} {' '.join(['?a', '?b', '?c'][: arities[name]])})" for name in arities)
        count = self.random.randint(1, 2) if self.wide else self.random.randint(2, 4)
        actions = [self.action(f"act{number}", *self.variables(0, 2)) for number in range(count)]
        # Mentioning every predicate in an effect keeps it out of the static facts.
        actions += [f"(:action never :parameters () :precondition (or) :effect (and {ONE_OF_EACH}))"]
        if self.wide:
            actions += [self.travel(f"travel{number}") for number in range(self.random.randint(1, 3))]
            actions += ["(:action use :parameters () :precondition (p) :effect (not (spare van van van)))"]
        return (
            f"(define (domain random) (:types {TYPES}) (:constants van - car home - place)\n"
            f"(:predicates {predicates}) (:functions (total-cost) (toll ?x) - number)\n"
            + "\n".join([*self.rules(), *actions, ")"])
        )

    def facts(self, predicates, density):
        every = [(name, *rest) for name in predicates for rest in product(self.objects, repeat=predicates[name])]
        return [f"({' '.join(fact)})" for fact in every if self.chance(density)]

    @property
    def objects(self):
        return self.things + self.places

    def static_facts(self):
        tolls = [f"(= (toll {name}) {self.random.randint(0, 3)})" for name in self.objects]
        metric = "(:metric minimize (total-cost))" if self.has_costs and self.chance(0.9) else ""
        return self.facts(STATIC, 0.5) + tolls, metric

    def write_problem(self, static):
        facts, metric = static
        facts = facts + self.facts(CHANGING, 0.35)
        goal = self.some(lambda: self.any_condition([], 2), 1, 2)
        if self.wide:
            facts += self.facts({"spare": 3}, 0.7)
            placed = self.things + self.random.sample(self.things, self.chance(0.1))
            facts += [f"(at {thing} {self.random.choice(self.places)})" for thing in placed]
            goal += self.random.choice(["", "(at raft home)", "(not (at van yard))"])
        objects = "raft - boat " + "duck - amphibian " * ("duck" in self.things) + " ".join(self.places[1:])
        return (
            f"(define (problem one) (:domain random) (:objects {objects} - place)\n"
            f"(:init {' '.join(facts)})\n(:goal (and {goal})) {metric})"
        )
