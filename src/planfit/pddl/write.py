"""PDDL from a Tarski problem, tidied so that other planners read it and its bytes never vary."""

from collections.abc import Iterable, Mapping
from typing import Any

lazy from tarski.io import FstripsWriter

from planfit.files import PathLike, staged, write_texts
from planfit.pddl.syntax import Source, Tree, head, spell, walk

_WIDTH = 100
_REQUIREMENT_OF_KEYWORD = {
    "=": ":equality",
    "or": ":disjunctive-preconditions",
    "imply": ":disjunctive-preconditions",
    "exists": ":existential-preconditions",
    "forall": ":universal-preconditions",
    "not": ":negative-preconditions",
}


def domain_text(
    problem: Any, comment: str = "", constants: Iterable[Any] = (), arguments: Mapping[str, str] | None = None
) -> str:
    """Write the domain of a Tarski problem.

    Args:
        problem: The Tarski problem.
        comment: Text for the top of the file.
        constants: The objects that belong to the domain.
        arguments: Names for each predicate's arguments, as in {"at": "ball place"}. Tarski calls them ?x1, ?x2, ...

    Returns:
        The PDDL.
    """
    tree = _tidy(FstripsWriter(problem).print_domain(list(constants)))
    for section in tree:
        if head(section) == ":types":
            section.pop()  # Tarski ends the list with a bare `object`
        elif head(section) == ":predicates":
            for predicate in section[1:]:
                if arguments and predicate[0] in arguments:
                    predicate[1::3] = [f"?{name}" for name in arguments[predicate[0]].split()]
        elif head(section) == ":requirements":
            section[1:] = _requirements(tree)
    return _text(tree, comment)


def problem_text(problem: Any, comment: str = "", constants: Iterable[Any] = ()) -> str:
    """Write the objects, start and goal of a Tarski problem.

    Args:
        problem: The Tarski problem.
        comment: Text for the top of the file.
        constants: The objects that belong to the domain, as given to `domain_text`.

    Returns:
        The PDDL.
    """
    tree = _tidy(FstripsWriter(problem).print_instance(list(constants)))
    for section in tree:
        if head(section) == ":init":
            section[1:] = sorted(section[1:], key=spell)
    return _text(tree, comment)


def task_files(domain: str, problems: Mapping[str, str]) -> dict[str, str]:
    """The texts of a set of tasks, under their paths in a study folder."""
    return {"domain.pddl": domain} | {f"problems/{name}.pddl": text for name, text in problems.items()}


def write_tasks(folder: PathLike, domain: str, problems: Mapping[str, str], overwrite: bool = False) -> None:
    """Write `domain.pddl` and `problems/NAME.pddl`.

    Args:
        folder: The folder to write.
        domain: The domain's PDDL.
        problems: Each problem's PDDL, by task name.
        overwrite: Replace files that exist.
    """
    with staged(folder, overwrite, folder=True) as draft:
        write_texts(draft, task_files(domain, problems))


def _tidy(raw: str) -> Tree:
    tree = Source("Tarski's output", raw).parse()
    for node in reversed(list(walk(tree))):
        if head(node) == "and":  # pyperplan refuses nested conjunctions
            node[1:] = [leaf for part in node[1:] for leaf in (part[1:] if head(part) == "and" else [part])]
        elif head(node) in ("increase", "=") and isinstance(node[-1], str):
            node[-1] = node[-1].removesuffix(".0")
    return tree


def _requirements(tree: Tree) -> list[str]:
    actions = [section for section in tree if head(section) == ":action"]
    effects = [node for action in actions for node in walk(action[7])]
    derived = [section[2] for section in tree if head(section) == ":derived"]
    conditions = [action[5] for action in actions] + [node[1] for node in effects if head(node) == "when"] + derived
    found = {_REQUIREMENT_OF_KEYWORD.get(head(node), "") for node in walk(conditions)} - {""}
    if any(head(node) in ("when", "forall") for node in effects):
        found.add(":conditional-effects")
    if any(head(node) == "increase" for node in effects):
        found.add(":action-costs")
    if derived:
        found.add(":derived-predicates")
    return [":strips", ":typing", *sorted(found)]


def _text(tree: Tree, comment: str) -> str:
    sections = [section for section in tree[2:] if len(section) > 1 or head(section) == ":init"]
    header = "".join(f"; {line}".rstrip() + "\n" for line in comment.splitlines())
    return f"{header}(define {spell(tree[1])}\n" + "\n".join(f"  {_layout(part, 2)}" for part in sections) + ")\n"


def _layout(node: Any, indent: int) -> str:
    """A list on one line if it fits, else its parts one below the other."""
    flat = spell(node)
    if isinstance(node, str) or (indent + len(flat) <= _WIDTH and head(node) != ":action"):
        return flat
    margin = "\n" + " " * (indent + 2)
    if head(node) == ":action":
        lines = [f"{key} {_layout(value, indent + 2)}" for key, value in zip(node[2::2], node[3::2], strict=True)]
        return f"(:action {node[1]}{margin}{margin.join(lines)})"
    if all(isinstance(part, str) for part in node):
        lines = [""]
        for previous, word in zip([" ", *node], node, strict=False):
            if len(lines[-1]) + len(word) > _WIDTH - indent - 12 and "-" not in (previous, word):
                lines.append("")
            lines[-1] += f" {word}"
            if previous == "-":
                lines.append("")
        return "(" + margin.join(line.strip() for line in lines if line) + ")"
    return "(" + margin.join(_layout(part, indent + 2) for part in node) + ")"
