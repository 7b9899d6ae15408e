"""The parts of a fit: typed, unchangeable, and saved as JSON by pydantic from their annotations."""

from dataclasses import dataclass, fields
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray
lazy from pydantic_core import core_schema


class _AsJson:
    def __get_pydantic_core_schema__(self, _source: Any, _handler: Any) -> Any:
        return core_schema.no_info_plain_validator_function(
            _read_array, serialization=core_schema.plain_serializer_function_ser_schema(array_as_json)
        )


Stored = Annotated[NDArray[Any], _AsJson()]
"""An array within a `Frozen`."""


def array_as_json(array: NDArray[Any]) -> dict[str, Any]:
    return {"ndarray": array.ravel().tolist(), "dtype": array.dtype.name, "shape": list(array.shape)}


def _read_array(value: Any) -> NDArray[Any]:
    if isinstance(value, dict):
        return np.array(value["ndarray"], value["dtype"]).reshape(value["shape"])
    return np.array(value, float)


@dataclass(frozen=True, eq=False)
class Frozen:
    """Its arrays are read-only too."""

    def __post_init__(self) -> None:
        for part in fields(self):
            value = getattr(self, part.name)
            for array in value if isinstance(value, tuple) else (value,):
                if isinstance(array, np.ndarray):
                    array.flags.writeable = False
