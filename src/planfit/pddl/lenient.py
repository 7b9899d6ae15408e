"""Turns PDDL as people write it into the strict form that the translator parses, with the same meaning."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

from planfit.errors import did_you_mean
from planfit.pddl.features import refuse_unsupported
from planfit.pddl.formulas import flat_effects, is_quantifier, mend_conditions, separate_variables
from planfit.pddl.numeric import NumericReader, ProblemNumbers, is_placeholder
from planfit.pddl.syntax import Source, Tree, head, spell, walk

_DOMAIN_SECTIONS = [":types", ":constants", ":predicates", ":functions", ":derived", ":action"]
_PROBLEM_SECTIONS = [":domain", ":objects", ":init", ":goal", ":metric"]
_NUMBER_TYPES = {"int", "integer", "float", "real"}
"""What people write after a function in place of `number`."""
_INNER_TYPE_NAME = {"number": "number;0;"}
"""The translator reserves this name. `as_written` gives it back."""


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
        self._subtypes += [(name, "object") for name in sorted(self.types)]
        self.constants = self._objects(source, sections[":constants"], {})
        predicates = [predicate for part in sections[":predicates"] for predicate in part[1:]]
        functions = self._functions([item for part in sections[":functions"] for item in part[1:]])
        self.numbers = NumericReader(functions, self.predicates)
        actions = [self._action(action) for action in sections[":action"]]
        for declaration in predicates + [part[1] for part in sections[":derived"] if len(part) > 1]:
            if head(declaration):
                # Names mean nothing in (:predicates ...), and published domains have (in ?obj ?obj).
                declaration[1:] = self._variables(source, declaration[1:], distinct=declaration not in predicates)
        self._conditions(source, sections[":derived"])
        self.numbers.replace_in_conditions(source, [part[2:] for part in sections[":derived"]])
        if name := _repeated(action[1] for action in actions):
            raise source.error(f"two actions are named '{name}'. Rename one.", near=f":action {name}")
        if name := _repeated(head(p) for p in {spell(p): p for p in predicates}.values()):
            raise source.error(f"two predicates are named '{name}'. Rename one.", near=f"({name}", after=":predicates")
        self._header = tree[:2]
        placeholders = [[name, *["?x"] * len(formula.terms)] for name, formula in self.numbers.formulas.items()]
        self._predicates = predicates + placeholders
        self._rules = [*sections[":derived"], *actions]
        self.problem_objects = self._undeclared_objects()
        """The objects that the domain names, but leaves to its problems to declare."""

    @property
    def tree(self) -> Tree:
        types = _flat(pair for pair in dict.fromkeys(self._subtypes) if pair[0] != "object")
        return [
            *self._header,
            [":types", *(_INNER_TYPE_NAME.get(word, word) for word in types)],
            [":constants", *_flat(self.constants.items()), *self.problem_objects],
            [":predicates", *self._predicates],
            *self._rules,
        ]

    def read_problem(self, source: Source) -> tuple[Tree, ProblemNumbers]:
        """The problem's strict tree, and its numbers."""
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
        for name in self.problem_objects:
            if name not in objects:
                cure = did_you_mean(name, objects) or f" Declare it, or write ?{name} if it is a variable."
                message = f"'{name}' is neither a constant nor an object of {source.name}.{cure}"
                raise self.source.error(message, near=name, after=":action")
        self._conditions(source, sections[":goal"])
        init = [fact for part in sections[":init"] for fact in part[1:]]
        numbers = self.numbers.read_problem(source, init, sections[":goal"], sections[":metric"], set(objects))
        return [
            *tree[:2],
            *sections[":domain"],
            [":objects", *_flat(pair for pair in objects.items() if pair[0] not in self.constants)],
            [":init", *init],
            *sections[":goal"],
        ], numbers

    def _undeclared_objects(self) -> list[str]:
        atoms = (
            node
            for node in walk(self._rules)
            if (head(node) in self.predicates | {"="} or is_placeholder(head(node))) and "-" not in node
        )
        words = {word for atom in atoms for word in atom[1:] if isinstance(word, str) and not word.startswith("?")}
        return sorted(words - self.constants.keys())

    def _type(self, source: Source, written: Any) -> str:
        """One known type for what follows a dash; `(either a b)` becomes a new common supertype."""
        names = _alternatives(written) or [spell(written)]
        for name in names:
            if name not in self.types:
                cure = did_you_mean(name, self.types) or " Declare it under (:types ...)."
                after = ":action" if name == "number" else ""  # functions have this type by right
                if name == "number":
                    cure = " Variables stand for objects. Declare objects of that type, or use a function: (size ?x)."
                raise source.error(f"unknown type '{name}'.{cure}", near=f"- {spell(written)}", after=after)
        if len(names) == 1:
            return _INNER_TYPE_NAME.get(names[0], names[0])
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
        """The functions, without the `- number` that may follow them."""
        for item in items:
            if not head(item) and spell(item).lstrip("-") not in {"", "number", *(_NUMBER_TYPES - self.types)}:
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
        self.numbers.replace_in_conditions(self.source, [parts[":precondition"]])
        for part in effect[1:]:
            self.numbers.replace_in_effect(self.source, part)
        variables = self._variables(self.source, parts[":parameters"])
        return [*action[:2], ":parameters", variables, ":precondition", parts[":precondition"], ":effect", effect]


def _sections(source: Source, tree: Tree, kind: str, names: list[str], predicates: set[str]) -> dict[str, list[Tree]]:
    """A file's sections by keyword, in whatever order they were written."""
    if head(tree) != "define" or len(tree) < 2 or head(tree[1]) != kind:
        raise source.error(f"expected a file that starts with (define ({kind} NAME). Is this the {kind} file?")
    refuse_unsupported(source, tree, predicates)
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
