"""essreport beside its peers, on the same work. `make bench` runs all; `make bench ARGS=means` runs one."""

import argparse
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import simulate
from measure import ESSREPORT, IN_R, Commands, Contender, Worker, install_r_package, race, show

ROLES = ["--weight", "w", "--id", "id", "--time", "visit", "--group", "arm"]
Contenders = dict[str, Callable[[], Contender]]
"""The first is the one that the others are measured against. Each is started only if it is wanted."""


def worker(module: str, name: str, stem: str, make: Callable[[], pa.Table], explain: bool = True) -> Worker:
    path = simulate.table_file(f"{stem}.{'csv' if name in IN_R else 'parquet'}", lambda: iter([make()]))
    return Worker(module, name, path, explain)


def in_memory(module: str, peers: Sequence[str], stem: str, make: Callable[[], pa.Table]) -> Contenders:
    return {name: partial(worker, module, name, stem, make) for name in ["essreport", *peers]}


def followup(order: str, ids: str, folder: Path) -> Contenders:
    stem, make = f"{order}-{ids}", partial(simulate.cohort, 10**7, 40, ids == "text", order == "shuffled")
    contenders = in_memory("followup", ["polars", "duckdb", "data.table", "pandas"], stem, make)
    return contenders | {"polars, cells alone": partial(worker, "followup", "polars", stem, make, False)}


def cells(folder: Path) -> Contenders:
    """pandas and data.table would loop over the cells."""
    return in_memory("followup", ["polars", "duckdb"], "small-cells", partial(simulate.small_cells, 10**6))


def gaps(folder: Path) -> Contenders:
    def with_gaps() -> pa.Table:
        table = simulate.cohort(4 * 10**7)
        ids = np.cumsum(np.random.default_rng(8).integers(1, 2000, pc.max(table["id"]).as_py() + 1))
        return table.set_column(0, "id", pa.array(ids).take(table["id"]))

    tables = {"consecutive": partial(simulate.cohort, 4 * 10**7), "gaps": with_gaps}
    return {name: partial(worker, "followup", "essreport", name, make) for name, make in tables.items()}


def means(folder: Path) -> Contenders:
    return in_memory("estimates", ["svy", "survey"], "survey", partial(simulate.survey, 10**6))


def replicates(folder: Path) -> Contenders:
    return in_memory("estimates", ["svy"], "replicates", partial(simulate.survey, 200_000, 80))


def risks(folder: Path) -> Contenders:
    return in_memory("estimates", ["survival"], "trial", lambda: next(simulate.trial_pieces(1_200_000)))


def back_to_r(folder: Path) -> Contenders:
    install_r_package(str(folder))
    make = partial(simulate.small_cells, 50_000)
    return {
        name: partial(worker, "followup", name, "many-cells", make, False)
        for name in ("essreport", "ess_diagnose")
    }


def draws(folder: Path) -> Contenders:
    path = simulate.cached("draws.npy", lambda path: np.save(path, simulate.log_ratios(10_000, 4_000)))
    return {name: partial(Worker, "draws", name, path) for name in ("essreport", "arviz_stats", "loo")}


def report(rows: int, form: str, folder: Path) -> Contenders:
    html, pdf, ours, theirs = (folder / name for name in ("a.html", "a.pdf", "ours", "theirs"))
    path = simulate.table_file(f"cohort-{rows}.csv", partial(simulate.cohort_pieces, rows))
    command = [ESSREPORT, "report", path, *ROLES, "-o"]
    Commands([*command, table := folder / "cells.csv"]).run()
    np.sort(pd.read_csv(table)["ess"]).tofile(ours)
    call = (
        f"params = list(path = '{path}', answer = '{theirs}'), intermediates_dir = '{folder}', quiet = TRUE"
    )
    steps = [["Rscript", "-e", f"rmarkdown::render('appendix.Rmd', output_file = '{html}', {call})"]]
    steps += [] if form == "html" else [[Path(sys.executable).with_name("weasyprint"), html, pdf]]
    output = {"html": [html], "pdf": [pdf], "typst": [pdf, "--pdf-engine", "typst"]}[form]
    return {
        "essreport": partial(Commands, [*command, *output], answer=ours),
        "R Markdown": partial(Commands, *steps, answer=theirs),
    }


WORKLOADS: dict[str, tuple[str, Callable[[Path], Contenders]]] = {
    **{
        f"{order}-{ids}": (f"diagnose, 1e7 rows, {order}, {ids} ids", partial(followup, order, ids))
        for order in ("sorted", "shuffled")
        for ids in ("integer", "text")
    },
    "cells": ("diagnose, 1e7 rows in 1e6 small cells, no ids", cells),
    "gaps": ("diagnose, 4e7 rows, consecutive ids and ids with gaps", gaps),
    "means": ("5 means in 20 domains, 1e6 rows, 2,000 clusters in 100 strata", means),
    "replicates": ("5 means in 20 domains, 2e5 rows, 80 replicates", replicates),
    "risks": ("risks and hazard ratio with robust errors, 1.2e6 rows", risks),
    "back-to-r": ("50,000 cells in a running Python, and from R", back_to_r),
    "draws": ("ESS and Pareto k, 1e4 individuals x 4e3 draws", draws),
    **{
        f"{size}-{form}": (f"command line, CSV of {rows:,} rows to {title}", partial(report, rows, form))
        for size, rows in (("small", 20_000), ("large", 10**7))
        for form, title in (("html", "HTML"), ("pdf", "PDF"), ("typst", "PDF by Typst"))
    },
}


def fit(folder: str) -> None:
    """Both sides are in R and give random answers, so a script of its own times and compares them."""
    print("\nfit: from a saemix fit to its diagnostics", flush=True)
    install_r_package(folder)
    subprocess.run(["Rscript", Path(__file__).with_name("fit_speed.R")], check=True)


def main() -> None:
    names = [*WORKLOADS, "fit"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workloads", nargs="*", help=", ".join(names))
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--peers", nargs="*", help="only these; with no name, essreport runs alone")
    given = parser.parse_args()
    if unknown := set(given.workloads) - set(names):
        parser.error(f"there is no workload {min(unknown)}. Choose from {', '.join(names)}.")
    for name in given.workloads or names:
        with tempfile.TemporaryDirectory() as folder:
            if name == "fit":
                fit(folder)
                continue
            title, prepare = WORKLOADS[name]
            first, *peers = prepare(Path(folder)).items()
            wanted = [first, *(peer for peer in peers if given.peers is None or peer[0] in given.peers)]
            show(f"{name}: {title}", race({who: start() for who, start in wanted}, given.rounds))


if __name__ == "__main__":
    main()
