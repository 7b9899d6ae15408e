"""Refusals that name the feature, for PDDL that is temporal, uncertain or otherwise beyond planfit."""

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
}


def refuse_unsupported(source: Source, tree: Tree, predicates: set[str]) -> None:
    """Judge by what a file uses: `:requirements` is often missing, or claims more than the file needs."""
    for section in tree:
        if not isinstance(section, list) or head(section) in (":predicates", ":functions", ":objects", ":types"):
            continue
        for node in walk(section):
            if feature := _feature(node, head(section), predicates):
                raise source.error(
                    f"planfit does not support {feature}. It reads classical PDDL with numbers.",
                    near="(" + " ".join(map(spell, node[:2])),
                )


def _feature(node: Tree, section: str, predicates: set[str]) -> str | None:
    word = head(node)
    has_list = any(isinstance(part, list) for part in node)
    if word == "at" and section == ":init" and has_list:
        return "timed initial literals (temporal PDDL)"
    return None if word in predicates and not has_list else _FEATURE_OF_KEYWORD.get(word)
