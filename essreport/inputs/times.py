"""The order of visits."""

import numpy as np

from essreport.inputs.labels import RawLabels
from essreport.levels import Levels
from essreport.options import AnalysisOptions


def time_levels(raw: RawLabels, options: AnalysisOptions) -> tuple[Levels, np.ndarray]:
    """The times in order, and the level of each raw value: -1 for a missing one.

    Text that is all numbers or all dates becomes numbers (int64 if whole) or dates.
    """
    raise NotImplementedError
