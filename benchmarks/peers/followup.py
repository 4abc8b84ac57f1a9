"""The follow-up tables, written for each library as a practised user would.

Each contender loads a Parquet file into its own kind of frame, which is not timed, and returns the work to
time. With `explain` that is: the check for repeated ids; `cells` by group and pooled, with five quantiles;
`changes`; the five heaviest per cell; and truncation at three percents. Without it, it is the cells alone.
The peers are spared what only essreport does: checking the weights, `n_half`, `ess_without` and findings.

The answer is sorted ESS, median, leavers, heaviest weights and truncated ESS, for the check that all agree.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

QUANTILES = [0.01, 0.25, 0.5, 0.75, 0.99]
TAILS = [0.01, 0.05, 0.10]
LEVELS = (["visit", "arm"], ["visit"])
Work = Callable[[], list[Any]]


def essreport(path: str, explain: bool) -> Work:
    import pandas as pd

    from essreport import diagnose

    table = pd.read_parquet(path)

    def work() -> list[Any]:
        d = diagnose(table, weight="w", id="id" if "id" in table else None, time="visit", group="arm")
        if not explain:
            return [d.cells["ess"], d.cells["p50"]]
        return [
            d.cells["ess"],
            d.cells["p50"],
            d.changes["leavers"].dropna(),
            d.dominant["weight"],
            d.truncated_cells["ess"],
        ]

    return work


def polars(path: str, explain: bool) -> Work:
    """For a few large cells, `partition_by` is two to three times as fast as `group_by`."""
    import polars as pl

    table = pl.read_parquet(path).rechunk()
    w, person, visit, arm = pl.col("w"), pl.col("id"), pl.col("visit"), pl.col("arm")

    def ess(x: pl.Expr) -> pl.Expr:
        return x.sum() ** 2 / (x * x).sum()

    moments = {"n": pl.len(), "ess": ess(w), "mean": w.mean(), "sd": w.std(), "min": w.min(), "max": w.max()}

    def small_cells() -> list[Any]:
        def quantile(p: float) -> pl.Expr:
            at = (pl.col("n") - 1) * p
            return w.list.get(at.floor().cast(int)) * (1 - at % 1) + w.list.get(at.ceil().cast(int)) * (
                at % 1
            )

        rows, summary, top = table.lazy(), moments, []
        if explain:
            cuts = table["w"].quantile([p for tail in TAILS for p in (tail, 1 - tail)], "linear")
            rows = rows.with_row_index().with_columns(
                **{f"t{i}": w.clip(*cuts[2 * i : 2 * i + 2]) for i in range(3)}
            )
            summary = moments | {f"t{i}": ess(pl.col(f"t{i}")) for i in range(3)}
            summary, top = summary | {"who": pl.col("index").top_k_by(w, 5)}, [w.list.tail(5)]
        quantiles = {f"q{p}": quantile(p) for p in QUANTILES}
        lists = [rows.group_by(keys).agg(w, **summary).with_columns(w.list.sort()) for keys in LEVELS]
        cells = pl.concat(pl.collect_all([one.select(*summary, *top, **quantiles) for one in lists]))
        answer = [cells["ess"], cells["q0.5"]]
        return (
            [*answer, cells["w"].explode(), cells.select("t0", "t1", "t2").to_numpy()] if explain else answer
        )

    def work() -> list[Any]:
        rows, summary = table.select("visit", "arm", "w"), moments | {"q": w.quantile(QUANTILES, "linear")}
        if explain:
            in_order = (person > person.shift()) | ((person == person.shift()) & (visit > visit.shift()))
            rows = table
            if not table.select(in_order.all()).item():
                rows = table.sort("id", "visit")
                assert rows.select(in_order.all()).item(), "an id is there twice"
            cuts = table["w"].quantile([p for tail in TAILS for p in (tail, 1 - tail)], "linear")
            stays = ((person.shift(-1) == person) & (visit.shift(-1) == visit + 1)).fill_null(False)
            rows = rows.with_columns(stays=stays, same=stays & (arm.shift(-1) == arm), later=w.shift(-1))
            summary |= {f"t{i}": ess(w.clip(cuts[2 * i], cuts[2 * i + 1])) for i in range(3)}
            top = w >= w.top_k(5).min()
            summary |= {
                "top": w.filter(top).implode(),
                "who": person.filter(top).implode(),
                "visit": visit.first(),
            }
        plans = []
        by_group = rows.partition_by("visit", "arm", as_dict=True, maintain_order=False)
        pooled = [
            pl.concat([p for key, p in by_group.items() if key[0] == v]) for v in {v for v, _ in by_group}
        ]
        for parts, both in ((by_group.values(), pl.col("same")), (pooled, pl.col("stays"))):
            moved = {
                "before": ess(w.filter(both)),
                "after": ess(pl.col("later").filter(both)),
                "stay": both.sum(),
            }
            plans += [part.lazy().select(**summary, **moved if explain else {}) for part in parts]
        cells = pl.concat(pl.collect_all(plans, engine="in-memory"))
        answer = [cells["ess"], cells["q"].list.get(2)]
        if not explain:
            return answer
        steps = cells.filter(visit < visit.max())
        truncated = np.concatenate([cells[f"t{i}"] for i in range(3)])
        return [*answer, steps["before"] - steps["ess"], cells["top"].explode(), truncated]

    return work if "id" in table else small_cells


def duckdb(path: str, explain: bool) -> Work:
    import duckdb as db
    import pyarrow.compute as pc

    connection = db.connect()
    connection.execute("set enable_progress_bar = false; create table t as from read_parquet(?)", [path])
    linked = "id" in connection.table("t").columns

    def ess(x: str, only: str = "") -> str:
        only = only and f"filter ({only})"
        return f"pow(sum({x}) {only}, 2) / sum({x} * {x}) {only}"

    both = "grouping sets ((visit, arm), (visit))"
    summary = (
        f"visit, count(*) n, {ess('w')} ess, avg(w), stddev(w), min(w), max(w), "
        f"quantile_cont(w, {QUANTILES}) q"
    )

    def work() -> list[Any]:
        if not explain:
            query = f"select q[3] p50, * from (select {summary} from t group by {both})"
            cells = connection.sql(query).to_arrow_table()
            return [cells["ess"], cells["p50"]]
        tails = [p for tail in TAILS for p in (tail, 1 - tail)]
        ((cuts,),) = connection.sql(f"select quantile_cont(w, {tails}) from t").fetchall()
        clipped = [
            f"least(greatest(w, {cuts[2 * i]!r}::double), {cuts[2 * i + 1]!r}::double)" for i in range(3)
        ]
        explained = f"{summary}, max(w, 5) top, {', '.join(f'{ess(x)} t{i}' for i, x in enumerate(clipped))}"
        query = f"select {explained}, arg_max(rowid, w, 5) from t group by {both}"
        if linked:
            query = f"""
                with linked as (
                    select *, lead(visit) over p - visit gap, lead(arm) over p = arm same,
                        lead(w) over p later
                    from t window p as (partition by id order by visit))
                select {explained}, arg_max(id, w, 5), min(gap) least_gap,
                    if(grouping(arm), {ess("w", "gap = 1")}, {ess("w", "gap = 1 and same")}) - ess leavers,
                    if(grouping(arm), {ess("later", "gap = 1")}, {ess("later", "gap = 1 and same")})
                from linked group by {both}"""
        cells = connection.sql(f"select q[3] p50, * from ({query})").to_arrow_table()
        assert not linked or pc.min(cells["least_gap"]).as_py() > 0, "an id is there twice"
        truncated = np.concatenate([cells[f"t{i}"] for i in range(3)])
        return [
            cells["ess"],
            cells["p50"],
            *([cells["leavers"]] if linked else []),
            pc.list_flatten(cells["top"]),
            truncated,
        ]

    return work


def pandas(path: str, explain: bool) -> Work:
    import pandas as pd

    table = pd.read_parquet(path)

    def work() -> list[Any]:
        rows, columns = table, {"all": table["w"]}
        if explain:
            person = pd.factorize(table["id"])[0]
            order = np.argsort(person * (table["visit"].max() + 1) + table["visit"].to_numpy(), kind="stable")
            rows, person = table.take(order), person[order]
            gap = np.append(np.where(np.diff(person) == 0, np.diff(rows["visit"]), -1), -1)
            assert not (gap == 0).any(), "an id is there twice"
            w, stays = rows["w"].to_numpy(), gap == 1
            same = stays & (rows["arm"].to_numpy() == np.roll(rows["arm"], -1))
            cuts = np.quantile(w, [[tail, 1 - tail] for tail in TAILS])
            columns = {"all": w, "stays": w * stays, "same": w * same, "later": np.roll(w, -1) * stays}
            columns |= {"later_same": columns["later"] * same} | {
                f"t{i}": w.clip(*cut) for i, cut in enumerate(cuts)
            }
        terms = pd.DataFrame(
            columns | {f"{name}2": x * x for name, x in columns.items()}, rows.index, copy=False
        )
        by_group = terms.groupby([rows["visit"], rows["arm"]]).sum()
        parts = []
        for keys, sums, both in zip(LEVELS, (by_group, by_group.groupby("visit").sum()), ("same", "stays")):
            ess = pd.DataFrame({name: sums[name] ** 2 / sums[f"{name}2"] for name in columns})
            groups = rows.groupby(keys)["w"]
            groups.agg(["size", "mean", "std", "min", "max"])
            part = [ess["all"], groups.quantile(QUANTILES).to_numpy()[2::5]]
            if explain:
                steps = ess.drop(rows["visit"].max())
                part += [steps[both] - steps["all"], groups.nlargest(5), ess[["t0", "t1", "t2"]]]
            parts.append(part)
        return [np.concatenate(pair) for pair in zip(*parts)]

    return work
