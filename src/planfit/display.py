"""How objects show themselves at a prompt and in a notebook."""

from collections.abc import Mapping
from typing import Any, NamedTuple
lazy from html import escape

MAX_ROWS = 20


class View(NamedTuple):
    title: str
    facts: Mapping[str, int | str]
    tables: Mapping[str, Any] = {}
    """Data frames by caption. A notebook shows their first rows."""


class Displayed:
    """Gives a short `repr` and escaped HTML from `view`. A dataclass needs `repr=False`."""

    def view(self) -> View:
        """The title, facts and tables that `repr` and a notebook show."""
        raise NotImplementedError

    def __repr__(self) -> str:
        title, facts, _ = self.view()
        return f"<{type(self).__name__} {title!r}: {_listed(facts)}>"

    def _repr_html_(self) -> str:
        title, facts, tables = self.view()
        parts = [f"<p><strong>{escape(title)}</strong><br>{escape(_listed(facts))}</p>"]
        for caption, table in tables.items():
            cut = f" (the first {MAX_ROWS} of {len(table):,} rows)" if len(table) > MAX_ROWS else ""
            parts.append(f"<p>{escape(caption)}{cut}</p>")
            parts.append(table.head(MAX_ROWS).to_html(index=False, border=0, na_rep="", float_format="{:.3f}".format))
        return f"<div>{''.join(parts)}</div>"


def _listed(facts: Mapping[str, int | str]) -> str:
    return ", ".join(f"{name} {value if isinstance(value, str) else f'{value:,}'}" for name, value in facts.items())
