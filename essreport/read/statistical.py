"""Stata, SAS and SPSS files."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyreadstat

from essreport.errors import EssReportError, option, quote
from essreport.model.labels import label_text
from essreport.options import AnalysisOptions
from essreport.read.columns import positions_holding
from essreport.read.content import Content
from essreport.read.failures import reading
from essreport.read.missing import declared_codes, without_codes
from essreport.read.source import LAST_ROWS, LastRows
from essreport.read.text import clean
from essreport.read.typed import TypedTable

_XPORT_RECORD = 80
# The library converts only the commonest formats of a date, and gives days or seconds for these.
_DATE_FORMATS = re.compile(
    r"(?i)(QYR|MOYR|WKYR|[AEJS]?DATE|YYQ\D*|YYMM\D*|MMYY\D*|MONYY|YYMON|DDMMYY\D?)[0-9.]*"
)


class StatisticalTable(TypedTable):
    """The library reads each format's missing codes as missing, SPSS's user-defined ones included."""

    def __init__(self, content: Content, name: str, kind: str, noun: str, options: AnalysisOptions) -> None:
        self.name, self._content, self._kind, self._noun, self.options = name, content, kind, noun, options
        self._about = self._read(metadataonly=True)[1]
        self.columns = self._about.column_names
        if not self._ends_properly():
            raise EssReportError(f"{name} is truncated: its end is missing. Export or copy it again.")
        self._kept: dict[str, pa.Array] = {}

    def _ends_properly(self) -> bool:
        """The library does not notice lost value labels in Stata's files, or lost rows in transport files."""
        if self._kind not in ("dta", "xport"):
            return True
        data = self._content.mapped()
        if self._kind == "dta":
            return data[:11] != b"<stata_dta>" or b"</stata_dta>" in bytes(data[-100:])
        header = re.search(rb"HEADER RECORD\*{7}OBS", data)
        start = (header.start() if header else 0) + _XPORT_RECORD
        padding = (len(data) - start) % max(sum(self._about.variable_storage_width.values()), 1)
        return len(data) % _XPORT_RECORD == 0 and not bytes(data[len(data) - padding :]).strip(b" \0")

    def _read(self, **what: Any) -> tuple[Any, Any]:
        if self.options.encoding and self._kind != "por":
            what["encoding"] = self.options.encoding
        read = getattr(pyreadstat, f"read_{self._kind}")
        with reading(self.name, self._noun):
            try:
                return read(self._content.path or self._content.open(), output_format="dict", **what)
            except (UnicodeError, pyreadstat.ReadstatError) as error:
                if not isinstance(error, UnicodeError) and "encoding" not in str(error).lower():
                    raise
                raise EssReportError(
                    f"{self.name} has text that cannot be decoded ({quote(error)}). "
                    f"Name its encoding, as in {option('encoding', 'cp1252')}."
                ) from None

    def stored(self, columns: Sequence[str], numeric: Collection[str]) -> Iterator[pa.Table]:
        if lacking := [name for name in columns if name not in self._kept]:
            formats = self._about.original_variable_types.values()
            dates = [format for format in formats if format and _DATE_FORMATS.fullmatch(format)]
            for name, values in self._read(usecols=lacking, extra_date_formats=dates)[0].items():
                array = pa.array(values, from_pandas=True)
                single = self._about.readstat_variable_types[name] == "float" and array.type == pa.float64()
                self._kept[name] = array.cast(pa.float32()) if single else array
        table = pa.table(
            {name: self._kept[name] if name in numeric else self._labels(name) for name in columns}
        )
        self.rows = table.num_rows
        if self.rows < (self._about.number_rows or 0):
            raise EssReportError(
                f"{self.name} is truncated: it has {self.rows:,} of its {self._about.number_rows:,} rows. "
                "Export or copy it again."
            )
        yield table

    def last_rows(self, columns: Sequence[str]) -> LastRows:
        return LastRows(self._read(usecols=columns, row_offset=max((self.rows or 0) - LAST_ROWS, 0))[0])

    def _has_role(self, column: str, *kinds: str) -> bool:
        return self.columns.index(column) in positions_holding(self.columns, self.options, *kinds)

    def _labels(self, name: str) -> pa.Array:
        """The value labels, in the order of their codes, where the column's role calls for them."""
        values = without_codes(self._kept[name], declared_codes(self.columns, self.options).get(name))
        labels: Mapping[object, str] = self._about.variable_value_labels.get(name, {})
        as_label = self._has_role(name, "label") and not self._has_role(name, "flag")
        if not labels or (not as_label and self._has_role(name, "id", "moment", "number", "flag")):
            return values
        codes = pc.unique(values).drop_null().sort()
        texts = {code: clean(labels.get(code, "")) for code in codes.to_pylist() if code != ""}
        # A measurement may have a label on a value or two, such as "90 or older".
        if not (any if as_label else all)(texts.values()):
            return values
        texts = {code: text or str(label_text(code)) for code, text in texts.items()}
        uses = Counter(texts.values())
        names = [text if uses[text] == 1 else f"{text} ({label_text(code)})" for code, text in texts.items()]
        indices = pc.index_in(values, value_set=pa.array(list(texts), values.type))
        return pa.DictionaryArray.from_arrays(indices, pa.array(names, pa.string()), ordered=True)
