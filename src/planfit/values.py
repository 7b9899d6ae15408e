"""What the text of a table's cells stands for: numbers, levels, or nothing."""

import re

import numpy as np
import pandas as pd

from planfit.arrays import Array
from planfit.errors import PlanfitError

MISSING = frozenset({"", "na", "n/a", "#n/a", "nan", "null", "none"})

_TRUTHS = {"true": "1", "false": "0"}
_AMBIGUOUS = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
_NUMBER_WITH = {
    ".": re.compile(r"[+-]?(\d*|[1-9]\d{0,2}(,\d{3})+)(\.\d*)?(e[+-]?\d+)?"),
    ",": re.compile(r"[+-]?(\d*|[1-9]\d{0,2}(\.\d{3})+)(,\d*)?(e[+-]?\d+)?"),
}


def level_name(value: object) -> str:
    """One spelling for a level, whether it comes as text, a number or a truth value. Empty if it is missing."""
    text = str(value).strip().lower()
    if value is None or pd.isna(value) or (text in MISSING and text != "none"):  # "none" is a usual control group
        return ""
    return text.removesuffix(".0") if text.removesuffix(".0").lstrip("-").isdecimal() else _TRUTHS.get(text, text)


def read_numbers(table: pd.DataFrame, column: str, file: str) -> tuple[Array, Array]:
    """A column as floats, NaN where empty, and which cells are not numbers.

    Whether the comma or the point is the decimal mark is settled by the column as a whole.
    """
    if pd.api.types.is_numeric_dtype(table[column]):
        numbers = table[column].to_numpy(float, na_value=np.nan)
        return numbers, np.isinf(numbers)
    codes, distinct = pd.factorize(table[column].to_numpy(), use_na_sentinel=False)
    texts = np.where(pd.isna(distinct), "", distinct)
    cells = ["".join(str(cell).lower().replace("\N{MINUS SIGN}", "-").split()) for cell in texts]
    marked = [cell for cell in cells if "," in cell or "." in cell]
    fits = {mark: sum(bool(pattern.fullmatch(cell)) for cell in marked) for mark, pattern in _NUMBER_WITH.items()}
    if fits["."] == fits[","]:
        semicolons = table.attrs.get("separator") == ";"
        for cell in marked:
            if _AMBIGUOUS.fullmatch(cell) and ("," in cell or semicolons):
                raise PlanfitError(
                    f"{file}, row {table.index[np.argmax(codes == cells.index(cell))]}: {column} '{cell}' could be "
                    f"{re.sub('[.,]', '', cell)} or {cell.replace(',', '.')}. Save the column without thousands "
                    "separators, and round it or use another number of decimals."
                )
    mark, grouping = ",." if fits[","] > fits["."] else ".,"

    def number(cell: str) -> float:
        if cell.isdecimal():
            return float(cell)
        if cell in MISSING:
            return np.nan
        if _NUMBER_WITH[mark].fullmatch(cell) and re.match(r"[^e]*\d", cell):
            return float(cell.replace(grouping, "").replace(mark, "."))
        return np.inf

    numbers = np.array([number(cell) for cell in cells])[codes]
    return numbers, np.isinf(numbers)
