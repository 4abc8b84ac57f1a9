"""Digests of all that a report's bytes depend on, and what differs between two sets of them."""

import stat
import threading
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import essreport.templates
from essreport.batch.plan import ReportPlan
from essreport.errors import EssReportError
from essreport.support.digest import digest_of, sha256_of
from essreport.support.output import quote_path
from essreport.support.pango import pango_found
from essreport.version import VERSION


@dataclass(frozen=True)
class Fingerprint:
    essreport: str
    options: str
    templates: str
    inputs: dict[str, str]
    lacks_pango: bool = False
    """Only where that decides the engine of its PDF."""

    def differences(self, old: "Fingerprint") -> list[str]:
        reasons = [
            f"{quote_path(name)} {'changed' if name in old.inputs else 'is a new input'}"
            for name, digest in self.inputs.items()
            if old.inputs.get(name) != digest
        ]
        if self.options != old.options:
            reasons.append("its options changed")
        elif self.lacks_pango != old.lacks_pango:
            reasons.append("its PDF engine changed")
        if self.templates != old.templates:
            reasons.append("a template changed")
        if self.essreport != old.essreport:
            reasons.append(f"essreport went from {old.essreport} to {self.essreport}")
        return reasons


class _Reading(NamedTuple):
    stamp: list[tuple[object, ...]]
    digest: str


class Fingerprinter:
    """Reads each file once for all the reports that share it, as long as it is not touched."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._readings: dict[str, _Reading] = {}
        self._locks: dict[str, threading.Lock] = {}
        built_in = Path(essreport.templates.__file__).parent.iterdir()
        self._built_in = {file.name: sha256_of(file) for file in built_in if file.suffix in (".j2", ".css")}

    def take(self, report: ReportPlan) -> tuple[Fingerprint, dict[str, _Reading]]:
        """The report's fingerprint, and the readings to hand to `confirm` once it is built."""
        template_dir = report.document.template_dir
        readings = {name: self._reading(name) for name in (*report.files, template_dir) if name}
        options = {
            "formats": sorted(report.formats),
            "document": report.document.changed(),
            "analyses": [[a.input, a.options.changed(), a.rule] for a in report.analyses],
        }
        inputs = {name: readings[name].digest for name in report.files}
        lacks_pango = "pdf" in report.formats and not report.document.pdf_engine and not pango_found()
        templates = self.templates(template_dir)
        return Fingerprint(VERSION, digest_of(options), templates, inputs, lacks_pango), readings

    def templates(self, template_dir: str | None) -> str:
        return digest_of([self._built_in, template_dir and self._reading(template_dir).digest])

    def confirm(self, readings: dict[str, _Reading]) -> None:
        """The stamp catches a file that was changed and changed back; the digest, a coarse clock."""
        for name, before in readings.items():
            with suppress(EssReportError):
                if self._reading(name, again=True) == before:
                    continue
            raise EssReportError(
                f"{quote_path(name)} changed while it was being read. Build again once it is complete."
            )

    def _reading(self, name: str, again: bool = False) -> _Reading:
        path = self._folder / name
        try:
            with self._locks.setdefault(name, threading.Lock()):
                stamp, known = _stamp(path), self._readings.get(name)
                if again or not known or known.stamp != stamp:
                    self._readings[name] = _Reading(stamp, sha256_of(path))
                return self._readings[name]
        except FileNotFoundError:
            raise EssReportError(
                f"There is no {quote_path(path)}. Paths are relative to the configuration file."
            ) from None
        except OSError as error:
            raise EssReportError(f"Cannot read {quote_path(path)}: {error.strerror}.") from None


def _stamp(path: Path) -> list[tuple[object, ...]]:
    mode = path.stat().st_mode
    if not (stat.S_ISREG(mode) or stat.S_ISDIR(mode)):
        raise EssReportError(f"{quote_path(path)} is no ordinary file, so a build cannot read it twice.")
    files = sorted(filter(Path.is_file, path.rglob("*"))) if stat.S_ISDIR(mode) else [path]
    return [(f, (s := f.stat()).st_ino, s.st_size, s.st_mtime_ns, s.st_ctime_ns) for f in files]
