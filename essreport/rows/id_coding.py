"""Each id becomes a *unit*: an integer from 0, which it keeps however many pieces of the table follow."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from essreport.errors import EssReportError, quote
from essreport.model.ids import Ids
from essreport.read.text import clean_text, is_text, whole
from essreport.rows.integer_codes import IntegerCodes
from essreport.support.threads import cores, map_threads

_RUN_PROBE, _RUNS_AT_ONCE = 1024, 1 << 18
_FEWEST_HASHED_IN_PARTS = 1 << 22
_DIGITS_THAT_FIT = 18


class _Codebook:
    """Gives each distinct value a code that it keeps in later pieces. A missing value gets -1."""

    def __init__(self) -> None:
        self._known: pa.Array | None = None
        self._integers, self._integers_were = IntegerCodes(), pa.int64()

    def __len__(self) -> int:
        return len(self._integers.values if self._known is None else self._known)

    @property
    def values(self) -> pa.Array:
        if self._known is None:
            return pa.array(self._integers.values).cast(self._integers_were)
        return self._known

    def encode(self, column: pa.ChunkedArray) -> np.ndarray:
        if pa.types.is_dictionary(column.type):
            return self._recode(whole(column))
        if len(column) >= _RUN_PROBE and len(_runs(column[:_RUN_PROBE])[1]) <= _RUN_PROBE / 2:
            # Tables are mostly sorted by id, and then only the first of each run need be hashed.
            pieces = [column[start : start + _RUNS_AT_ONCE] for start in range(0, len(column), _RUNS_AT_ONCE)]
            values, lengths = zip(*map_threads(_runs, pieces, _RUNS_AT_ONCE))
            return np.repeat(self._encode_each(pa.chunked_array(values)), np.concatenate(lengths))
        return self._encode_each(column)

    def _encode_each(self, column: pa.ChunkedArray) -> np.ndarray:
        if self._known is None and _holds_integers(column):
            self._integers_were = column.type
            codes = self._integers.encode(column.drop_null().cast(pa.int64()).to_numpy())
            if column.null_count:
                known, codes = codes, np.full(len(column), -1, np.int32)
                codes[column.is_valid().to_numpy()] = known
            return codes
        size = -(-len(column) // (cores() if len(column) >= _FEWEST_HASHED_IN_PARTS else 1))
        parts = [column[start : start + size] for start in range(0, len(column), size)]
        coded = map_threads(lambda part: whole(part.dictionary_encode()), parts, _FEWEST_HASHED_IN_PARTS // 8)
        return np.concatenate([self._recode(part) for part in coded])

    def _recode(self, coded: pa.DictionaryArray) -> np.ndarray:
        distinct = coded.dictionary
        cleaned = clean_text(distinct) if is_text(distinct.type) else distinct
        codes = self._add(distinct) if cleaned.equals(distinct) else self._recode(cleaned.dictionary_encode())
        return np.append(codes, np.int32(-1)).take(coded.indices.cast(pa.int32()).fill_null(-1).to_numpy())

    def _add(self, distinct: pa.Array) -> np.ndarray:
        """Only the new values are hashed, and the known ones stream past them."""
        known = self.values if len(self) else distinct[:0]
        codes = np.full(len(distinct), -1, np.int32)
        if len(known):
            found = pc.index_in(known, distinct)
            codes[found.drop_null().to_numpy()] = np.flatnonzero(
                found.is_valid().to_numpy(zero_copy_only=False)
            )
        fresh = np.flatnonzero((codes < 0) & distinct.is_valid().to_numpy(zero_copy_only=False))
        codes[fresh] = len(known) + np.arange(len(fresh))
        self._known = pa.concat_arrays([known, distinct.take(fresh)])
        return codes


def _holds_integers(column: pa.ChunkedArray) -> bool:
    """As text too, if none is spelled as 007 is. They are hashed several times faster than text."""
    if not is_text(column.type):
        return pa.types.is_integer(column.type) and column.type != pa.uint64()
    if not pc.all(pc.ascii_is_decimal(column[:_RUN_PROBE])).as_py():
        return False
    lengths = pc.binary_length(column)
    padded = pc.and_(pc.starts_with(column, "0"), pc.greater(lengths, 1))
    plain = pc.all(pc.and_not(pc.ascii_is_decimal(column), padded)).as_py()
    return plain and pc.max(lengths).as_py() <= _DIGITS_THAT_FIT


def _runs(column: pa.ChunkedArray) -> tuple[pa.Array, np.ndarray]:
    """The value and the length of each."""
    changes = pc.indices_nonzero(whole(pc.not_equal(column[1:], column[:-1])).fill_null(True))
    starts = np.append(0, changes.to_numpy().astype(int) + 1)
    return whole(column.take(starts)), np.diff(starts, append=len(column))


class IdCoder:
    """For an id of one column or of several."""

    def __init__(self, names: Sequence[str]) -> None:
        self.names = names
        self._columns = [_Codebook() for _ in names]
        self._pairs = [_Codebook() for _ in names[1:]]

    def __len__(self) -> int:
        return len((self._pairs or self._columns)[-1])

    def encode(self, rows: pa.Table) -> np.ndarray:
        """-1 where a row lacks its id, or a part of it."""
        units = self._columns[0].encode(rows[self.names[0]])
        for name, codebook, pairs in zip(self.names[1:], self._columns[1:], self._pairs):
            codes = codebook.encode(rows[name])
            both = pa.array(units.astype(np.int64) << 32 | codes, mask=(units < 0) | (codes < 0))
            units = pairs.encode(pa.chunked_array([both]))
        return units

    def distinct(self) -> pa.Table:
        """A row for each unit."""
        units, codes = np.arange(len(self)), []
        for pairs in reversed(self._pairs):
            both = pairs.values.to_numpy()[units]
            codes.append(both & 0xFFFFFFFF)
            units = both >> 32
        if not codes:
            return pa.table({self.names[0]: self._columns[0].values})
        parts = zip(self.names, self._columns, [units, *reversed(codes)])
        return pa.table({name: column.values.take(code) for name, column, code in parts})

    def ids(self, table_name: str) -> Ids:
        columns = list(map(whole, self.distinct().columns))
        for name, column in zip(self.names, columns):
            _refuse_two_spellings(column, name, table_name)
        return Ids(tuple(map(_plain, columns)))


def _refuse_two_spellings(ids: pa.Array, column: str, table_name: str) -> None:
    """As where files were joined, and one of them had held its ids as floats."""
    if is_text(ids.type) and len(floats := ids.filter(pc.ends_with(ids, "0"))):
        floats = floats.filter(pc.match_substring_regex(floats, r"^-?[0-9]+[.,]0+$"))
        bare = pc.replace_substring_regex(floats, r"[.,]0+$", "")
        if len(floats) and (at := pc.index(pc.is_in(bare, ids), True).as_py()) >= 0:
            raise EssReportError(
                f"Column {quote(column)} of {table_name} has the ids {quote(bare[at])} and "
                f"{quote(floats[at])}, which differ only by a decimal zero. If they are one person, write "
                "them alike; if not, tell them apart by a letter."
            )


def _plain(ids: pa.Array) -> pa.Array:
    """Integers or text. R, Stata and NONMEM keep whole-number ids as floats."""
    try:
        numeric = pa.types.is_integer(ids.type) or pa.types.is_floating(ids.type)
        return ids.cast(pa.int64() if numeric else pa.string())
    except pa.ArrowInvalid:
        return ids.cast(pa.string())
