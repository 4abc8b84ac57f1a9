"""From the raw values of a label column to its levels. Only distinct values come here, never rows."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from essreport.levels import Levels


@dataclass(frozen=True)
class RawLabels:
    """The values that a column holds, as its reader delivered them."""

    column: str
    values: pa.Array
    """Distinct and all in use; a null among them if some rows have none. Never a dictionary."""
    declared: bool
    """Whether `values` are in the order of a factor's levels. If not, their order means nothing."""
    decimal: str
    place: Callable[[int], str]
    """The file and first row of the value at this position. It reads the table again: for errors only."""


def clean_text(values: pa.Array) -> pa.Array:
    """Text without surrounding space, with accents composed, and null where nothing is left."""
    raise NotImplementedError


def group_levels(raw: RawLabels) -> tuple[Levels, np.ndarray]:
    """Groups, sets or a covariate's levels in order, and the level of each raw value.

    Missing values become a last level, `MISSING_LABEL`, which turns all the levels into text.
    """
    raise NotImplementedError
