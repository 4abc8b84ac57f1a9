"""Names that stand for people in documents. They are letters, so that nobody takes one for a study number."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from essreport.study import Study

_LETTERS = 26


def noun_of(study: Study) -> str:
    if study.importance:
        return "Individual"
    return "Unit" if study.description.survey or not study.linked else "Person"


def aliases(noun: str, codes: np.ndarray, prominence: np.ndarray) -> pd.api.extensions.ExtensionArray:
    """An alias for each of `codes`. `prominence` lists the codes in the order A, B, ... Z, AA, AB."""
    letters, length = [pa.array([], pa.string())], 1
    while (missing := len(prominence) - sum(map(len, letters))) > 0:
        numbers = np.arange(min(missing, _LETTERS**length), dtype=np.int32)
        digits = [numbers // _LETTERS**place % _LETTERS + ord("A") for place in reversed(range(length))]
        letters.append(
            pa.array(np.column_stack(digits).astype(np.uint8).view(f"S{length}").ravel(), pa.string())
        )
        length += 1
    names = pc.binary_join_element_wise(noun, pa.concat_arrays(letters), " ")
    place = np.empty(len(prominence), np.intp)
    place[prominence] = np.arange(len(prominence))
    return names.take(place[codes]).to_pandas().array
