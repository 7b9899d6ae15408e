"""A covariate's column, as numbers or as levels."""

import numpy as np
import pandas as pd

from planfit.arrays import Array
from planfit.errors import PlanfitError
from planfit.studies.tables import map_distinct
from planfit.values import level_name, read_numbers

_FEWEST_OF_A_SCALE = 4


def read_covariate(table: pd.DataFrame, name: str, file: str) -> Array:
    """Floats if every cell is a number or a truth value, and else the names of levels."""
    levels = pd.DataFrame({name: map_distinct(table[name], level_name)}, dtype=object)
    levels.attrs = table.attrs
    numbers, unreadable = read_numbers(levels, name, file)
    unreadable |= (levels[name] == "none").to_numpy()
    if not unreadable.any():
        return numbers
    words = levels[name][unreadable].unique()
    if len(np.unique(numbers[np.isfinite(numbers)])) >= max(_FEWEST_OF_A_SCALE, 2 * len(words)):
        row = table.iloc[unreadable.argmax()]
        trial = f", trial {row['trial']}" if "trial" in row else ""
        raise PlanfitError(
            f"{file}, participant {row['participant']}{trial}: the covariate {name} is '{row[name]}', "
            "but other cells are numbers. Correct it or leave it empty; or, for levels, begin every cell with a letter."
        )
    return levels[name].to_numpy()
