"""How objects show themselves in a notebook. All text is escaped."""

from collections.abc import Mapping
from html import escape
from typing import Any

MAX_ROWS = 20


def notebook_html(title: str, facts: Mapping[str, Any], tables: Mapping[str, Any] | None = None) -> str:
    """A title, a line of facts, and the first rows of some data frames under their captions."""
    parts = [f"<p><strong>{escape(title)}</strong><br>{escape(_listed(facts))}</p>"]
    for caption, table in (tables or {}).items():
        cut = f" (the first {MAX_ROWS} of {len(table):,} rows)" if len(table) > MAX_ROWS else ""
        parts.append(f"<p>{escape(caption)}{cut}</p>")
        parts.append(table.head(MAX_ROWS).to_html(index=False, border=0, na_rep="", float_format="{:.3f}".format))
    return f"<div>{''.join(parts)}</div>"


def short_repr(owner: object, title: str, facts: Mapping[str, Any]) -> str:
    return f"<{type(owner).__name__} {title!r}: {_listed(facts)}>"


def _listed(facts: Mapping[str, Any]) -> str:
    return ", ".join(f"{name} {value:,}" if type(value) is int else f"{name} {value}" for name, value in facts.items())
