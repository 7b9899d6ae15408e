"""PDDL text as nested lists, with errors that name the line."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from planfit.errors import PlanfitError, TooLargeError
from planfit.files import PathLike, read_text

Tree = list[Any]

MAX_NESTING = 100

_TOKEN = re.compile(r"[()]|\??[^\s()?]+|\?")
_SECTIONS = {":action", ":derived", ":predicates", ":functions", ":types", ":constants", ":objects", ":init", ":goal"}


@dataclass(frozen=True)
class Source:
    """A PDDL text, and the name under which errors report it."""

    name: str
    text: str

    @classmethod
    def read(cls, path: PathLike) -> Source:
        return cls(str(path), read_text(path))

    def lines(self) -> Iterator[tuple[int, list[str]]]:
        """Each line's number and lower-case tokens, without comments."""
        for number, line in enumerate(self.text.lower().split("\n"), start=1):
            yield number, _TOKEN.findall(line.partition(";")[0])

    def error(self, message: str, near: str = "", after: str = "") -> PlanfitError:
        """An error placed at the first line that has the words `near`, looking from the words `after` on."""
        numbers = [number for number, tokens in self.lines() for _ in tokens]
        tokens = [token for _, tokens in self.lines() for token in tokens]
        start = _find(tokens, _TOKEN.findall(after), 0)
        found = _find(tokens, _TOKEN.findall(as_written(near)), start or 0)
        place = start if found is None else found
        return PlanfitError(f"{self.name}{'' if place is None else f', line {numbers[place]}'}: {as_written(message)}")

    def parse(self) -> Tree:
        stack: list[Tree] = [[]]
        opened_on: list[int] = []
        closed_on = 0
        for number, tokens in self.lines():
            for token in tokens:
                if not opened_on and (stack[0] or token != "("):
                    cause = (
                        f"the definition ended on line {closed_on}, but '{token}' follows. Remove a ')' before here."
                        if stack[0]
                        else f"expected '(define', but found '{token[:40]}'. Is this a PDDL file?"
                    )
                    raise PlanfitError(f"{self.name}, line {number}: {cause}")
                if token == "(":
                    if len(opened_on) == MAX_NESTING:
                        raise TooLargeError(
                            f"{self.name}, line {number}: parentheses nest deeper than the limit of {MAX_NESTING}. "
                            "Flatten the formula."
                        )
                    stack.append([])
                    opened_on.append(number)
                elif token == ")":
                    finished = stack.pop()
                    stack[-1].append(finished)
                    opened_on.pop()
                    closed_on = number
                elif token in _SECTIONS and len(opened_on) > 2:
                    raise self._unclosed(opened_on[1], f"before '{token}' on line {number}")
                else:
                    stack[-1].append(token)
        if opened_on:
            raise self._unclosed(opened_on[-1], "by the end of the file")
        if not stack[0]:
            raise PlanfitError(f"{self.name} is empty. It should start with '(define'.")
        return stack[0][0]

    def _unclosed(self, line: int, where: str) -> PlanfitError:
        return PlanfitError(f"{self.name}, line {line}: this parenthesis is not closed {where}. Add the missing ')'.")


def as_written(text: str) -> str:
    """A message with the user's own names, where planfit has told names apart by a suffix such as `;1;`."""
    return re.sub(r";\d+;", "", text)


def _find(tokens: list[str], words: list[str], start: int) -> int | None:
    matches = (i for i in range(start, len(tokens)) if words and tokens[i : i + len(words)] == words)
    return next(matches, None)


def head(node: Any) -> str:
    """The first word of a list, or nothing."""
    return node[0] if isinstance(node, list) and node and isinstance(node[0], str) else ""


def walk(tree: Tree) -> Iterator[Tree]:
    """The list and every list inside it, outermost first."""
    yield tree
    for child in tree:
        if isinstance(child, list):
            yield from walk(child)


def spell(node: Any) -> str:
    return node if isinstance(node, str) else "(" + " ".join(map(spell, node)) + ")"
