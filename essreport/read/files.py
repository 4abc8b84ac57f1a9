"""Which reader a file needs. Its name and its first bytes must agree."""

import io
import os
import re
import sys
import zipfile
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from essreport.errors import EssReportError, UsageError, nearest, option, quote, quote_all
from essreport.options import AnalysisOptions
from essreport.read.arrays import from_numpy
from essreport.read.content import Content
from essreport.read.delimited.blocks import Opener
from essreport.read.delimited.table import DelimitedTable
from essreport.read.failures import reading
from essreport.read.source import InputFile, InputTable, Source
from essreport.support.system import expanded


class _Format(NamedTuple):
    noun: str
    suffixes: tuple[str, ...]
    signature: bytes
    """A regular expression for the first bytes."""


_FORMATS = {
    "parquet": _Format("a Parquet file", (".parquet", ".parq", ".pq"), rb"PAR1[\x00-\x1f]"),
    "feather": _Format("a Feather file", (".feather", ".arrow", ".ipc"), rb"ARROW1"),
    "npy": _Format("a numpy array", (".npy",), rb"\x93NUMPY"),
    "workbook": _Format("a workbook", (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"), rb"\xd0\xcf\x11\xe0"),
    "dta": _Format("a Stata file", (".dta",), rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01"),
    "sas7bdat": _Format("a SAS file", (".sas7bdat",), rb"\x00{12}\xc2\xea\x81\x60"),
    "xport": _Format("a SAS transport file", (".xpt", ".xport"), rb"HEADER RECORD\*{7}LIB"),
    "sav": _Format("an SPSS file", (".sav", ".zsav"), rb"\$FL[23]"),
    "por": _Format("an SPSS portable file", (".por",), rb"(?s).{456,470}SPSSPORT"),
    "gzip": _Format("a gzip file", (".gz",), rb"\x1f\x8b"),
    "bz2": _Format("a bzip2 file", (".bz2",), rb"BZh[1-9](1AY&SY|\x17rE8P)"),
    "xz": _Format("an xz file", (".xz",), rb"\xfd7zXZ\x00"),
    "zstd": _Format("a Zstandard file", (".zst", ".zstd"), rb"\x28\xb5\x2f\xfd"),
    "zip": _Format("a zip archive", (".zip",), rb"PK(\x03\x04|\x05\x06)"),
    "r": _Format("an R object", (".rds", ".rdata", ".rda"), rb"(RD[XA][23]\n)?X\n\x00\x00\x00"),
    "text": _Format("plain text", (".csv", ".tsv", ".txt"), rb""),
}
_COMPRESSED = ("gzip", "bz2", "xz", "zstd", "zip")
_WORKBOOK_MEMBER = re.compile(r"xl/|content\.xml$")
_FOREIGN = {
    rb"%PDF-": "a PDF document",
    rb"SQLite format 3": "a SQLite database",
    rb"\x89HDF": "an HDF5 or netCDF file",
    rb"(?i)\s*<(!doctype|html|\?xml|table)": "a web page or XML",
    rb'\s*(\[\s*)?\{\s*"': "JSON",
    rb"version https://git-lfs": "a Git LFS pointer, whose content `git lfs pull` fetches",
    rb"(?s).{257}ustar[ \x00]": "a tar archive",
    rb"\*\*COMPRESSED\*\*": "a SAS CPORT file",
}


def open_file(given: str, options: AnalysisOptions, stack: ExitStack) -> Source:
    """What must stay open goes on the `stack`."""
    path = expanded(given)
    name = "standard input" if given == "-" else Path(os.path.abspath(path)).name  # noqa: PTH100
    name = "".join(char if char.isprintable() else "\ufffd" for char in name)
    content = Content(path)
    with reading(name, "a file"):
        if given == "-":
            if sys.stdin is None or sys.stdin.isatty():
                raise UsageError("Nothing is piped to standard input. Pipe a table in, or name a file.")
            content = Content.of_stream(sys.stdin.buffer)
        elif not path.exists():
            beside = [other.name for other in path.parent.glob("*")]
            raise EssReportError(f"There is no file {quote(given)}.{nearest(path.name, beside)}")
        elif not (path.is_file() or path.is_dir()):
            with path.open("rb") as pipe:
                content = Content.of_stream(pipe)
        suffix = path.suffix if content.path else ""
        kind = "parquet" if content.path and path.is_dir() else _format_of(content.open, name, suffix)
    return replace(_open(kind, content, name, options, stack), files=(InputFile(name, content),))


def _format_of(opener: Opener, name: str, suffix: str) -> str:
    with opener() as stream:
        start = stream.read(512)
        if not start:
            raise EssReportError(f"{name} is empty: it has no header and no rows. Export it again.")
        found = next(kind for kind, format in _FORMATS.items() if re.match(format.signature, start))
        if found == "zip" and any(map(_WORKBOOK_MEMBER.match, zipfile.ZipFile(stream).namelist())):
            found = "workbook"
    for signature, noun in _FOREIGN.items():
        if found == "text" and re.match(signature, start):
            raise EssReportError(f"{name} is {noun}. Save the table as CSV or Parquet, and read that.")
    if found == "r":
        raise EssReportError(f"{name} holds an R object. Give it a name that ends in .rds or .RData.")
    named = next((kind for kind, format in _FORMATS.items() if suffix.lower() in format.suffixes), found)
    if named != found and (named, found) != ("dta", "text"):  # NONMEM's users name their tables so.
        raise EssReportError(
            f"{name} is named as {_FORMATS[named].noun}, but its content looks like {_FORMATS[found].noun}. "
            f"Rename it to end in {_FORMATS[found].suffixes[0]}, or export it again if it is damaged."
        )
    return found


def _decompressor(kind: str, content: Content, name: str, stack: ExitStack) -> tuple[Opener, str]:
    """A way to read what is inside, and the suffix of its name."""
    inner = Path(content.path.stem).suffix if content.path else ""
    if kind == "xz":
        import lzma

        return lambda: lzma.open(stack.enter_context(content.open())), inner
    if kind != "zip":
        return lambda: io.BufferedReader(pa.CompressedInputStream(content.for_arrow(), kind)), inner
    archive = stack.enter_context(zipfile.ZipFile(stack.enter_context(content.open())))
    members = [n for n in archive.namelist() if not re.search(r"/$|^__MACOSX/|(^|/)\.", n)]
    if len(members) != 1:
        inside = f"several files ({quote_all(members, 5)})" if members else "no file"
        raise EssReportError(f"{name} holds {inside}. Unpack it, and name the one to read.")
    return partial(archive.open, members[0]), Path(members[0]).suffix


def _open(kind: str, content: Content, name: str, options: AnalysisOptions, stack: ExitStack) -> Source:
    opener: Opener = content.open
    size = content.path.stat().st_size if content.path else None
    if kind in _COMPRESSED:
        with reading(name, _FORMATS[kind].noun):
            opener, suffix = _decompressor(kind, content, name, stack)
            kind, size = _format_of(opener, name, suffix), None
            if kind in _COMPRESSED:
                raise EssReportError(f"{name} is compressed twice. Unpack it first.")
            if kind != "text":
                with opener() as stream:
                    content = Content.of_stream(stream)
    if options.sheet and kind != "workbook":
        raise UsageError(f"{option('sheet')} is for workbooks, and {name} is {_FORMATS[kind].noun}.")
    if options.row_names and kind != "text":
        raise UsageError(f"{option('row_names')} is for text files, and {name} is {_FORMATS[kind].noun}.")
    if kind == "text":
        return Source(DelimitedTable(opener, name, size, options), options)
    if kind == "npy":
        with reading(name, "a numpy array of numbers"):
            array = np.load(content.path, "r") if content.path else np.load(content.open())
        return from_numpy(array, name, options)
    return Source(_table(kind, content, name, options), options)


def _table(kind: str, content: Content, name: str, options: AnalysisOptions) -> InputTable:
    if kind in ("parquet", "feather"):
        from essreport.read.columnar import FeatherTable, ParquetTable

        return (ParquetTable if kind == "parquet" else FeatherTable)(content, name)
    if kind == "workbook":
        from essreport.read.workbook import WorkbookTable

        return WorkbookTable(content, name, options)
    from essreport.read.statistical import StatisticalTable

    return StatisticalTable(content, name, kind, _FORMATS[kind].noun, options)
