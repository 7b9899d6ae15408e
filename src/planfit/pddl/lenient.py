"""Turns PDDL as people write it into the strict form that the translator parses, with the same meaning."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

from planfit.errors import did_you_mean
from planfit.pddl.features import refuse_non_classical
from planfit.pddl.formulas import flat_effects, is_quantifier, mend_conditions, separate_variables
from planfit.pddl.syntax import Source, Tree, head, spell, walk

_DOMAIN_SECTIONS = [":types", ":constants", ":predicates", ":functions", ":derived", ":action"]
_PROBLEM_SECTIONS = [":domain", ":objects", ":init", ":goal", ":metric"]


class StrictDomain:
    """A domain's strict tree, and what its problems are checked against."""

    def __init__(self, source: Source) -> None:
        self.source = source
        tree = source.parse()
        self.predicates = {head(p) for part in tree if head(part) == ":predicates" for p in part[1:]}
        sections = _sections(source, tree, "domain", _DOMAIN_SECTIONS, self.predicates)
        declared = [pair for part in sections[":types"] for pair in _typed(source, part[1:])]
        # A supertype need not be declared, and a type may have several.
        self._subtypes = [(child, name) for child, parent in declared for name in _alternatives(parent)]
        self.types = {"object"} | {name for pair in self._subtypes for name in pair}
        if "number" in self.types:
            raise source.error("PDDL reserves the type 'number'. Rename yours.", near="number", after=":types")
        self._subtypes += [(name, "object") for name in sorted(self.types)]
        self.constants = self._objects(source, sections[":constants"], {})
        predicates = [predicate for part in sections[":predicates"] for predicate in part[1:]]
        actions = [self._action(action) for action in sections[":action"]]
        for declaration in predicates + [part[1] for part in sections[":derived"] if len(part) > 1]:
            if head(declaration):
                # Names mean nothing in (:predicates ...), and published domains have (in ?obj ?obj).
                declaration[1:] = self._variables(source, declaration[1:], distinct=declaration not in predicates)
        self._conditions(source, sections[":derived"])
        if name := _repeated(action[1] for action in actions):
            raise source.error(f"two actions are named '{name}'. Rename one.", near=f":action {name}")
        if name := _repeated(head(p) for p in {spell(p): p for p in predicates}.values()):
            raise source.error(f"two predicates are named '{name}'. Rename one.", near=f"({name}", after=":predicates")
        self._header = tree[:2]
        self._body = [
            [":constants", *_flat(self.constants.items())],
            [":predicates", *predicates],
            [":functions", *self._functions([item for part in sections[":functions"] for item in part[1:]])],
            *sections[":derived"],
            *actions,
        ]

    @property
    def tree(self) -> Tree:
        types = _flat(pair for pair in dict.fromkeys(self._subtypes) if pair[0] != "object")
        return [*self._header, [":types", *types], *self._body]

    @property
    def has_costs(self) -> bool:
        return any(node[:2] == ["increase", ["total-cost"]] for node in walk(self._body))

    def problem_tree(self, source: Source) -> Tree:
        tree = source.parse()
        sections = _sections(source, tree, "problem", _PROBLEM_SECTIONS, self.predicates)
        for name in (":domain", ":goal"):
            if len(sections[name]) != 1:
                raise source.error(f"a problem needs exactly one ({name} ...) section.")
        if sections[":domain"][0][1:] != self._header[1][1:]:
            raise source.error(
                f"it is for {spell(sections[':domain'][0])}, but {self.source.name} defines {spell(self._header[1])}. "
                "Use the matching domain file, or make the names agree.",
                near=":domain",
            )
        objects = self._objects(source, sections[":objects"], self.constants)
        self._conditions(source, sections[":goal"])
        return [
            *tree[:2],
            *sections[":domain"],
            [":objects", *_flat(pair for pair in objects.items() if pair[0] not in self.constants)],
            [":init", *(fact for part in sections[":init"] for fact in part[1:])],
            *sections[":goal"],
            *sections[":metric"],
        ]

    def _type(self, source: Source, written: Any) -> str:
        """One known type for what follows a dash; `(either a b)` becomes a new common supertype."""
        names = _alternatives(written) or [spell(written)]
        for name in names:
            if name not in self.types:
                cure = did_you_mean(name, self.types) or " Declare it under (:types ...)."
                raise source.error(f"unknown type '{name}'.{cure}", near=f"- {spell(written)}")
        if len(names) == 1:
            return names[0]
        self._subtypes += [(name, spell(written)) for name in names] + [(spell(written), "object")]
        return spell(written)

    def _variables(self, source: Source, words: Tree, distinct: bool = True) -> Tree:
        pairs = list(_typed(source, words))
        for name, _ in pairs:
            if not name.startswith("?"):
                raise source.error(f"'{name}' should be a variable. Write '?{name}'.", near=spell(words)[1:])
        if distinct and (name := _repeated(name for name, _ in pairs)):
            raise source.error(f"{spell(words)} declares {name} twice. Rename one.", near=spell(words)[1:])
        return _flat((name, self._type(source, written)) for name, written in pairs)

    def _functions(self, items: Tree) -> Tree:
        """The cost functions, without the `- number` that may follow them."""
        for item in items:
            if not head(item) and item not in ("-", "number", "-number"):
                message = f"planfit does not support object fluents (functions of type {spell(item)}). Use a predicate."
                raise self.source.error(message, near=spell(item), after=":functions")
        return [[item[0], *self._variables(self.source, item[1:], distinct=False)] for item in items if head(item)]

    def _objects(self, source: Source, sections: list[Tree], known: dict[str, str]) -> dict[str, str]:
        objects = dict(known)
        for name, written in (pair for part in sections for pair in _typed(source, part[1:])):
            if name.startswith("?") or len(_alternatives(written)) > 1:
                raise source.error(f"the object '{name}' needs a name without '?' and one type.", near=name)
            kind = self._type(source, written)
            if objects.setdefault(name, kind) != kind:
                raise source.error(f"'{name}' is declared as both {objects[name]} and {kind}. Keep one.", near=name)
        return objects

    def _quantifiers(self, source: Source, trees: Tree) -> None:
        for node in filter(is_quantifier, walk(trees)):
            node[1] = self._variables(source, node[1])
        separate_variables(trees)

    def _conditions(self, source: Source, trees: Tree) -> None:
        self._quantifiers(source, trees)
        mend_conditions(trees)

    def _action(self, action: Tree) -> Tree:
        parts: dict[str, Tree] = {":parameters": [], ":precondition": [], ":effect": []}
        place = " ".join(map(spell, action[:2]))
        if len(action) % 2 or not isinstance(action[1], str):
            raise self.source.error(
                "expected (:action NAME :parameters (...) :precondition (...) :effect (...)). "
                "Check its parentheses, and join several conditions or effects with (and ...).",
                near=place,
            )
        keys = [spell(key) for key in action[2::2]]
        for key, value in zip(keys, action[3::2], strict=True):
            if key not in parts or keys.count(key) > 1 or not isinstance(value, list):
                raise self.source.error(
                    f"unexpected '{key}'. An action takes each of {', '.join(parts)} once, with a list after it.",
                    near=key,
                    after=place,
                )
            parts[key] = value
        self._quantifiers(self.source, [parts[":precondition"], parts[":effect"]])
        mend_conditions(parts[":precondition"])
        effect = ["and", *flat_effects(parts[":effect"], [], [])]
        self._sum_costs(effect, place)
        variables = self._variables(self.source, parts[":parameters"])
        return [*action[:2], ":parameters", variables, ":precondition", parts[":precondition"], ":effect", effect]

    def _sum_costs(self, effect: Tree, place: str) -> None:
        """The translator keeps only an action's last cost, so give each of them the sum."""
        costs = [node for node in walk(effect) if node[:2] == ["increase", ["total-cost"]]]
        if len(costs) > 1:
            if not all(spell(cost[-1]).isdigit() for cost in costs):
                raise self.source.error("this action increases total-cost twice. Use one cost function.", near=place)
            total = str(sum(int(cost[-1]) for cost in costs))
            for cost in costs:
                cost[-1] = total


def _sections(source: Source, tree: Tree, kind: str, names: list[str], predicates: set[str]) -> dict[str, list[Tree]]:
    """A file's sections by keyword, in whatever order they were written."""
    if head(tree) != "define" or len(tree) < 2 or head(tree[1]) != kind:
        raise source.error(f"expected a file that starts with (define ({kind} NAME). Is this the {kind} file?")
    refuse_non_classical(source, tree, predicates)
    sections: dict[str, list[Tree]] = {name: [] for name in [*names, ":requirements"]}
    for section in tree[2:]:
        word = head(section) or spell(section)[:40]
        if not head(section) or word not in sections:
            cure = did_you_mean(word, sections) if head(section) else ""
            raise source.error(f"unexpected '{word}' in a {kind}.{cure or ' Check the parentheses.'}", near=word)
        if doubled := next((node for node in walk(section) if node and isinstance(node[0], list)), None):
            raise source.error(
                f"{spell(doubled)[:60]} starts with two parentheses. Remove a pair, or join the parts with (and ...).",
                near=spell(doubled),
            )
        sections[word].append(section)
    return sections


def _typed(source: Source, words: Tree) -> Iterator[tuple[str, Any]]:
    """The pairs of name and type in `a b - t c`. The dash may touch the type."""
    names: list[str] = []
    remaining = iter(words)
    for word in remaining:
        if not isinstance(word, str):
            raise source.error(f"expected a name, but found {spell(word)[:60]}.", near=spell(word))
        if not word.startswith("-"):
            names.append(word)
            continue
        written = word[1:] or next(remaining, None)
        if not written:
            raise source.error("a type must follow '-'.", near="- )")
        yield from ((name, written) for name in names)
        names = []
    yield from ((name, "object") for name in names)


def _alternatives(written: Any) -> list[str]:
    return [spell(name) for name in written[1:]] if head(written) == "either" else [spell(written)]


def _repeated(names: Iterable[str]) -> str:
    return next((name for name, count in Counter(names).items() if count > 1), "")


def _flat(pairs: Any) -> Tree:
    return [word for name, kind in pairs for word in (name, "-", kind)]
