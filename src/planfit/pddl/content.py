"""Hashes of what PDDL says, whatever its name, comments, layout, order and variables' names."""

import hashlib
from functools import lru_cache
from typing import Any

from planfit.pddl.syntax import Source, Tree, head, spell

_UNORDERED = {"and", "or", ":init"}
_TYPED_LISTS = {":objects", ":types"}
# Constants are objects, of which each task may have others. The declarations add nothing to the actions.
_IGNORED = {"domain", "problem", ":domain", ":requirements", ":constants", ":predicates", ":functions"}


@lru_cache(maxsize=16)
def content_hash(source: Source) -> str:
    """Of a domain's rules, or of a problem's objects, start and goal."""
    sections = [_numbered(section, {}) for section in source.parse()[1:] if head(section) not in _IGNORED]
    return hashlib.sha256(" ".join(sorted(map(_canonical, sections))).encode()).hexdigest()[:16]


def _numbered(node: Any, variables: dict[str, str]) -> Any:
    if isinstance(node, list):
        return [_numbered(child, variables) for child in node]
    return variables.setdefault(node, f"?{len(variables)}") if node.startswith("?") else node


def _canonical(node: Any) -> str:
    if isinstance(node, str):
        return node
    if head(node) in _TYPED_LISTS:
        return spell([node[0], *sorted(_with_types(node[1:]))])
    parts = [child if isinstance(child, str) else _canonical(child) for child in node]
    if head(node) == "and" and len(parts) == 2:
        return parts[1]
    return f"({' '.join([parts[0], *sorted(parts[1:])] if head(node) in _UNORDERED else parts)})"


def _with_types(words: Tree) -> list[str]:
    """`a b - t c` gives `a:t`, `b:t` and `c:object`."""
    typed: list[str] = []
    waiting: list[str] = []
    remaining = map(spell, words)
    for word in remaining:
        if word == "-":
            kind = next(remaining, "object")
            typed, waiting = typed + [f"{name}:{kind}" for name in waiting], []
        else:
            waiting.append(word)
    return typed + [f"{name}:object" for name in waiting]
