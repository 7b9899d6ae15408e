"""Refusals that name the feature, for PDDL that is not classical."""

import re

from planfit.pddl.syntax import Source, Tree, head, spell, walk

_FEATURE_OF_KEYWORD = {
    ":durative-action": "durative actions (temporal PDDL)",
    ":process": "processes (temporal PDDL+)",
    ":event": "events (temporal PDDL+)",
    ":constraints": "trajectory constraints",
    ":method": "hierarchical methods",
    ":task": "hierarchical tasks",
    "preference": "preferences",
    "oneof": "non-deterministic effects",
    "probabilistic": "probabilistic effects",
    **dict.fromkeys(["<", ">", "<=", ">=", "+", "*", "/"], "numeric fluents"),
    **dict.fromkeys(["increase", "decrease", "assign", "scale-up", "scale-down"], "numeric fluents"),
}
_NUMBER = re.compile(r"-?(\d+\.?\d*|\.\d+)")


def refuse_non_classical(source: Source, tree: Tree, predicates: set[str]) -> None:
    """Judge by what a file uses: `:requirements` is often missing, or claims more than the file needs."""
    for section in tree:
        if not isinstance(section, list) or head(section) in (":predicates", ":functions", ":objects", ":types"):
            continue
        for node in walk(section):
            if feature := _feature(node, head(section), predicates):
                raise source.error(
                    f"planfit does not support {feature}. It reads classical PDDL with whole action costs.",
                    near="(" + " ".join(map(spell, node[:2])),
                )


def _feature(node: Tree, section: str, predicates: set[str]) -> str | None:
    word = head(node)
    has_list = any(isinstance(part, list) for part in node)
    if word == "at" and section == ":init" and has_list:
        return "timed initial literals (temporal PDDL)"
    if word == ":metric" and node[1:] != ["minimize", ["total-cost"]]:
        return "a metric other than (:metric minimize (total-cost))"
    if node[:2] == ["increase", ["total-cost"]] or (word == "=" and section == ":init"):
        return _make_whole(node)
    if word == "=" and has_list:
        return "numeric fluents"
    if word in ("when", "forall") and any(inner[:2] == ["increase", ["total-cost"]] for inner in walk(node)):
        return "action costs inside 'when' or 'forall'"
    return None if word in predicates and not has_list else _FEATURE_OF_KEYWORD.get(word)


def _make_whole(assignment: Tree) -> str | None:
    """Rewrite a cost such as `3.0` as `3`, or name what is wrong with it."""
    value = assignment[-1]
    if isinstance(value, str) and _NUMBER.fullmatch(value):
        if float(value) < 0:
            return "negative action costs"
        if not float(value).is_integer():
            return f"fractional action costs such as {value} (multiply all costs by 10 or 100)"
        assignment[-1] = str(int(float(value)))
    return None
