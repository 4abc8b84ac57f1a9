"""essreport beside its peers, on the same work: `make bench`, or name some of the benchmarks."""

import argparse
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import simulate
from measure import ESSREPORT, Commands, Worker, race, show

ROLES = ["--weight", "w", "--id", "id", "--time", "visit", "--group", "arm"]


def _table_race(title: str, name: str, make: object, peers: list[str], rounds: int) -> None:
    def path(peer: str) -> Path:
        return simulate.table_file(
            f"{name}.{'csv' if peer == 'data.table' else 'parquet'}", lambda: iter([make()])
        )

    contenders = {peer: Worker("followup", peer, path(peer)) for peer in ["essreport", *peers]}
    if len(peers) > 1:
        contenders |= {
            f"{peer}, cells alone": Worker("followup", peer, path(peer), False) for peer in peers[:2]
        }
    show(title, race(contenders, rounds))


def followup(rounds: int, peers: list[str]) -> None:
    for shuffled in (False, True):
        for text in (False, True):
            order, ids = "shuffled" if shuffled else "sorted", "text" if text else "integer"

            def make(text: bool = text, shuffled: bool = shuffled) -> object:
                return simulate.cohort(10**7, text_ids=text, shuffled=shuffled)

            _table_race(f"diagnose, 1e7 rows, {order}, {ids} ids", f"{order}-{ids}", make, peers, rounds)


def cells(rounds: int, peers: list[str]) -> None:
    title = "diagnose, 1e7 rows in 1e6 small cells, no ids"
    quick = [peer for peer in peers if peer in ("polars", "duckdb")]  # The others would loop over the cells.
    _table_race(title, "small-cells", lambda: simulate.small_cells(10**6), quick, rounds)


def draws(rounds: int, peers: list[str]) -> None:
    path = simulate.cached("draws.npy", lambda path: np.save(path, simulate.log_ratios(10_000, 4_000)))
    contenders = {
        name: Worker("draws", name, path) for name in ["essreport", "arviz_stats", "loo"][: 3 if peers else 1]
    }
    show("ESS and Pareto k, 1e4 individuals x 4e3 draws", race(contenders, rounds))


def report(rounds: int, peers: list[str]) -> None:
    with tempfile.TemporaryDirectory() as folder:
        html, pdf, ours, theirs = (Path(folder, name) for name in ("a.html", "a.pdf", "ours", "theirs"))
        for rows in (20_000, 10**7):
            path = simulate.table_file(f"cohort-{rows}.csv", lambda rows=rows: simulate.cohort_pieces(rows))
            command = [ESSREPORT, "report", path, *ROLES, "-o"]
            Commands([*command, table := Path(folder, "cells.csv")]).run()
            np.sort(pd.read_csv(table)["ess"]).tofile(ours)
            call = (
                f"params = list(path = '{path}', answer = '{theirs}'), "
                f"intermediates_dir = '{folder}', quiet = TRUE"
            )
            knit = ["Rscript", "-e", f"rmarkdown::render('appendix.Rmd', output_file = '{html}', {call})"]
            typeset = [Path(sys.executable).with_name("weasyprint"), html, pdf]
            for output, steps in ((html, [knit]), (pdf, [knit, typeset])):
                contenders = {"essreport": Commands([*command, output], answer=ours)}
                contenders |= {"R Markdown": Commands(*steps, answer=theirs)} if peers else {}
                show(
                    f"command line, CSV of {rows:,} rows to {output.suffix[1:].upper()}",
                    race(contenders, rounds),
                )
    show("essreport --help", race({"essreport": Commands([ESSREPORT, "--help"])}, rounds))


def scale(rounds: int, peers: list[str]) -> None:
    with tempfile.TemporaryDirectory() as folder:
        results = []
        for suffix in ("parquet", "csv"):
            path = simulate.table_file(f"cohort-1e8.{suffix}", lambda: simulate.cohort_pieces(10**8))
            command = Commands(
                [ESSREPORT, "report", path, *ROLES, "-o", out := Path(folder, f"{suffix}.csv")]
            )
            show(f"command line, 1e8 rows from {suffix}", race({"essreport": command}, 1))
            results.append(out.read_bytes())
        in_memory = (
            "import essreport, pandas; "
            f"essreport.diagnose(pandas.read_parquet('{path.with_suffix('.parquet')}'), "
            f"weight='w', id='id', time='visit', group='arm').save('{out}')"
        )
        Commands([sys.executable, "-c", in_memory]).run()
        assert results[0] == results[1] == out.read_bytes(), "the numbers differ from those in memory"
        print("  Both gave the same bytes as the table in memory.")


BENCHMARKS = {benchmark.__name__: benchmark for benchmark in (followup, cells, draws, report, scale)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("benchmarks", nargs="*", help=", ".join(BENCHMARKS))
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--peers", nargs="*", default=["polars", "duckdb", "pandas", "data.table"])
    given = parser.parse_args()
    for name in given.benchmarks or BENCHMARKS:
        BENCHMARKS[name](given.rounds, given.peers)
