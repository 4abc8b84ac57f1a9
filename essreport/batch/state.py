"""What a build remembers, in `.essreport/` inside the output folder: a JSON file for each report.

These dataclasses are the stored format. A later release may add fields that have defaults; any other change
needs a new SCHEMA_VERSION and a reader for the old one.
"""

import dataclasses
import json
from collections.abc import Mapping
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from types import UnionType
from typing import Any, get_args

from essreport.batch.fingerprint import Fingerprint
from essreport.batch.outcome import BuildRunningError
from essreport.errors import EssReportError
from essreport.support.digest import digest_if_any, digest_of
from essreport.support.output import make_folder, quote_path

SCHEMA_VERSION = 1


@dataclass(frozen=True)
class Place:
    """A cell, or a statistic over the individuals of one set."""

    key: list[str | None]
    """What finds the same place in another cut."""
    name: str
    n: int | None
    """None where it was suppressed."""
    ess: float | None
    ess_fraction: float | None
    headline: str | None = None
    """Why the index always shows it."""


@dataclass(frozen=True)
class KeptFinding:
    key: list[str | None]
    message: str


@dataclass(frozen=True)
class Summary:
    """One analysis in brief. It holds no ids."""

    kind: str
    places: list[Place]
    complete: bool
    """False if the study has more cells than are kept."""
    findings: list[KeptFinding]
    suppression: str | None = None
    """The rule that hid and rounded these numbers."""


@dataclass(frozen=True)
class Cut:
    """One analysis of one version of its data."""

    first_built: str
    inputs: list[str]
    options: str
    summary: Summary


@dataclass(frozen=True)
class History:
    label: str | None
    latest: Cut
    previous: Cut | None
    alarm: str | None
    """Names individuals by alias only."""


@dataclass(frozen=True)
class GoodBuild:
    built: str
    fingerprint: Fingerprint
    outputs: dict[str, str]
    """The digest of each file, by its name."""
    alarms: list[str]
    """As the log words them."""
    analyses: list[History]

    def harmed_outputs(self, output_dir: Path) -> list[str]:
        found = {name: digest_if_any(output_dir / name) for name in self.outputs}
        return [
            f"{quote_path(name)} {'was altered' if found[name] else 'is missing'}"
            for name, digest in self.outputs.items()
            if found[name] != digest
        ]


@dataclass(frozen=True)
class Record:
    good: GoodBuild | None = None
    failing_since: str | None = None
    """The error itself is not kept: it may quote a row of the data."""


def timestamp() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


def _restored(kind: Any, stored: Any) -> Any:
    """Stored JSON as the type that a field declares. Fields that a later release added are passed over."""
    if stored is None or isinstance(stored, str | int | float):
        return stored
    if isinstance(kind, UnionType):
        return _restored(get_args(kind)[0], stored)
    if fields := getattr(kind, "__dataclass_fields__", None):
        return kind(**{name: _restored(fields[name].type, stored[name]) for name in fields if name in stored})
    return [_restored(get_args(kind)[0], item) for item in stored] if isinstance(stored, list) else stored


class State:
    def __init__(self, output_dir: Path) -> None:
        self.folder = output_dir / ".essreport"
        self.index_file = self.folder / "index.json"

    def record_file(self, name: str) -> Path:
        return self.folder / f"report-{name}.json"

    def record(self, name: str) -> Record | None:
        """An empty record for a new report, and None for one whose record cannot be trusted."""
        file = self.record_file(name)
        try:
            return _restored(Record, unseal(file) or None) if file.exists() else Record()
        except (OSError, LookupError, TypeError):
            return None

    def locked(self) -> AbstractContextManager[object]:
        """The system releases it however the process ends. On a disk with no locks, it is a marker file."""
        from filelock import FileLock, Timeout

        make_folder(self.folder)
        try:
            return FileLock(self.folder / "lock").acquire(timeout=0)
        except Timeout:
            raise BuildRunningError(
                f"Another build is writing to {quote_path(self.folder.parent)}. Try again when it has ended."
            ) from None
        except (OSError, NotImplementedError) as error:
            reason = getattr(error, "strerror", error)
            raise EssReportError(f"Cannot lock {quote_path(self.folder / 'lock')}: {reason}.") from None


def seal(content: Record | Mapping[str, Any]) -> bytes:
    """With a checksum, since damage that left valid JSON could otherwise silence an alarm."""
    plain = dataclasses.asdict(content) if isinstance(content, Record) else content
    sealed = {"schema_version": SCHEMA_VERSION, "sha256": digest_of(plain), "content": plain}
    return json.dumps(sealed, allow_nan=False).encode() + b"\n"


def unseal(file: Path) -> dict[str, Any]:
    """What `seal` was given; nothing if the file is missing, damaged, or of a later format."""
    with suppress(OSError, ValueError, KeyError, TypeError, RecursionError):
        sealed = json.loads(file.read_bytes())
        if sealed["schema_version"] == SCHEMA_VERSION and sealed["sha256"] == digest_of(sealed["content"]):
            return sealed["content"]
    return {}
