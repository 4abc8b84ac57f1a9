"""What R wrote about each object of an analysis: the main one, its data, and its factors."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from essreport.options import ROLES, AnalysisOptions
from essreport.rbridge.exchange import read_column
from essreport.rbridge.literals import read_json
from essreport.read.content import Content
from essreport.read.missing import declared_codes, without_codes
from essreport.read.source import InputFile
from essreport.read.text import null_where


@dataclass(frozen=True)
class Part:
    """One object, as `write_part` in `rpkg/R/parts.R` describes it."""

    folder: Path
    manifest: dict[str, Any]
    options: AnalysisOptions

    @property
    def rows(self) -> int:
        return int(self.manifest["rows"])

    @property
    def files(self) -> tuple[InputFile, ...]:
        paths = [self.manifest.get("file"), self.manifest.get("model_data", {}).get("file")]
        return tuple(InputFile(Path(path).name, Content(Path(path))) for path in paths if path)

    @property
    def is_fit(self) -> bool:
        """Whether R drew these weights from a fitted model, which has then had the option `data`."""
        return "model_data" in self.manifest

    @property
    def name(self) -> str:
        """What messages call it."""
        if self.files:
            return self.files[0].name
        return "the R object" if self.manifest["weights"] else "the data frame"

    def section(self, name: str) -> dict[str, Any]:
        """R writes an empty list the same, whether it would have had names or not."""
        return {key: value for key, value in dict(self.manifest[name] or {}).items() if value is not None}

    def weights(self) -> dict[str, pa.Array]:
        return {column["name"]: self._read(column) for column in self.manifest["weights"]}

    @property
    def weight_name(self) -> str:
        return str(self.manifest["weights"][0]["name"])

    def weight(self) -> pa.Array:
        """The first set."""
        return self._read(self.manifest["weights"][0])

    @property
    def fitted_on(self) -> int:
        """How many rows its data had. A fit may have left some out, or have several weights for each."""
        return int(self.section("alignment").get("rows", self.rows))

    def positions(self, rows: int) -> np.ndarray | None:
        """Each weight's row in data of this many rows; None if they go row by row."""
        stored = self.array("positions") if rows != self.rows else None
        return None if stored is None else stored.to_numpy() - 1

    @property
    def factors(self) -> list[str]:
        return [column["name"] for column in self.manifest["columns"] if column["type"] == "factor"]

    def array(self, name: str) -> pa.Array | None:
        return next(
            (self._read(column) for column in self.manifest["arrays"] if column["name"] == name), None
        )

    def column(self, name: str, role: str | None = None) -> pa.Array:
        """Value labels replace the codes of a group or time, and of a covariate if every value has one."""
        column = next(column for column in self.manifest["columns"] if column["name"] == name)
        labelled = column.get("labelled")
        holds, values = role and ROLES[role].holds, self._read(column)
        is_label = holds == "label"
        if labelled and (is_label or (holds == "variable" and labelled["complete"])):
            coded = without_codes(values, declared_codes([name], self.options).get(name))
            return null_where(coded.is_null(), self._read(labelled | {"name": name, "ordered": True}))
        if is_label and column["type"] == "logical":
            return pa.DictionaryArray.from_arrays(values.cast(pa.int32()), ["FALSE", "TRUE"], ordered=True)
        return values

    def table(self) -> pa.Table:
        """All the columns that R wrote."""
        return pa.table({column["name"]: self._read(column) for column in self.manifest["columns"]})

    def _read(self, column: dict[str, Any]) -> pa.Array:
        return read_column(self.folder, column, self.options.encoding)


def read_parts(folder: Path, options: AnalysisOptions) -> dict[str, Part]:
    """By slot: "x", "data", "multiply_by 1" and so on."""
    manifests = read_json(folder / "parts.json") or {}
    return {slot: Part(folder, manifest, options) for slot, manifest in manifests.items()}
