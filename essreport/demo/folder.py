"""Puts the studies and their configuration in a folder, and replaces nothing that the user made."""

import os
from collections.abc import Callable
from importlib.resources import files
from pathlib import Path

import pandas as pd

from essreport.batch.config import DEFAULT_NAME
from essreport.batch.state import State, seal, unseal
from essreport.demo.cohort import simulate_cohort
from essreport.demo.pk import simulate_pk
from essreport.demo.survey import simulate_survey, survey_targets
from essreport.errors import EssReportError, quote_all
from essreport.support.digest import digest_if_any, digest_of
from essreport.support.output import clear_leftovers, make_folder, quote_path, write_files

_STUDIES: dict[str, Callable[[], pd.DataFrame]] = {
    "cohort": simulate_cohort,
    "survey": simulate_survey,
    "pk": simulate_pk,
}
_OUTPUT_DIR = "reports"
_FORMATS = ("html", "pdf")


def write_studies(folder: Path) -> Path:
    """Write each study's CSV file and essreport.toml, and return the path of the latter."""
    contents = {
        folder / f"{name}.csv": simulate().to_csv(index=False, lineterminator="\n").encode()
        for name, simulate in (_STUDIES | {"targets": survey_targets}).items()
    }
    contents[folder / DEFAULT_NAME] = files("essreport.demo").joinpath(DEFAULT_NAME).read_bytes()
    digests = {path.name: digest_of(content) for path, content in contents.items()}
    state = State(folder / _OUTPUT_DIR)
    # With this list, a later release can tell an earlier demo's files from the user's.
    manifest = state.folder / "demo.json"
    earlier = unseal(manifest)
    ours = {folder / name: {digest, earlier.get(name)} for name, digest in digests.items()}
    _refuse_foreign(folder, ours | _built_before(state))
    make_folder(state.folder)
    with state.locked():
        clear_leftovers([*contents, manifest])
        write_files(contents | {manifest: seal(digests)})
    return folder / DEFAULT_NAME


def _built_before(state: State) -> dict[Path, set[str | None]]:
    ours: dict[Path, set[str | None]] = {}
    for name in _STUDIES:
        record = state.record(name)
        outputs = record.good.outputs if record and record.good else {}
        for suffix in _FORMATS:
            ours[state.folder.parent / f"{name}.{suffix}"] = {outputs.get(f"{name}.{suffix}")}
    return ours


def _refuse_foreign(folder: Path, ours: dict[Path, set[str | None]]) -> None:
    foreign = [
        path.relative_to(folder).as_posix()
        for path, digests in ours.items()
        if os.path.lexists(path) and digest_if_any(path) not in digests - {None}
    ]
    if foreign:
        raise EssReportError(
            f"The demo would overwrite files of yours in {quote_path(folder)}: {quote_all(foreign)}. "
            "Name another folder, or use `essreport build` to build what is there."
        )
