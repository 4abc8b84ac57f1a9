"""Names that stand for people in documents. They are letters, so that nobody takes one for a study number."""

from functools import partial

import numpy as np
import pandas as pd
import pyarrow as pa

from essreport.model.study import Study
from essreport.support.threads import map_threads

_LETTERS = 26
_ROWS_IN_CACHE = 1 << 16


def noun_of(study: Study) -> str:
    if study.importance:
        return "Individual"
    unknown = study.description.survey or not study.linked or study.id_counts
    return "Unit" if unknown and not study.options.person else "Person"


def aliases(noun: str, places: np.ndarray) -> pd.api.extensions.ExtensionArray:
    """
    >>> aliases("Unit", np.array([0, 25, 26, 701, 702])).tolist()
    ['Unit A', 'Unit Z', 'Unit AA', 'Unit ZZ', 'Unit AAA']
    """
    blocks = np.split(places, range(_ROWS_IN_CACHE, len(places), _ROWS_IN_CACHE))
    spelled = map_threads(partial(_spelled, f"{noun} ".encode()), blocks, _ROWS_IN_CACHE)
    return pa.concat_arrays(spelled).to_pandas().array


def _spelled(prefix: bytes, places: np.ndarray) -> pa.Array:
    """Built as bytes, since there can be millions. A zero byte stands for a letter that is not needed."""
    left, letters = places + 1, []
    while (more := left > 0).any():
        left, digit = np.divmod(left - more, _LETTERS)
        letters.append((digit.astype(np.uint8) + ord("A")) * more)
    text = np.empty((len(places), len(prefix) + len(letters)), np.uint8)
    for at, column in enumerate([*prefix, *reversed(letters)]):
        text[:, at] = column
    ends = np.cumsum(len(prefix) + np.count_nonzero(letters, axis=0), dtype=np.int64)
    return pa.LargeStringArray.from_buffers(
        len(places), pa.py_buffer(np.append(0, ends)), pa.py_buffer(text[text > 0])
    )
