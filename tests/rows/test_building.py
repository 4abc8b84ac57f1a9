"""Weights as people hold them: products, per-visit factors, wide tables, intervals, clones and sets."""

import math

import pandas as pd
import pytest
from pytest import approx
from studies import COLUMNS, cohort, visits_of

import essreport as er
from essreport.rows import id_coding
from essreport.rows.scratch import Scratch

BY_VISIT = {"weight": "w", "id": "id", "time": "visit"}


def test_a_product_is_followed_by_its_factors():
    d = er.diagnose({"a": [1, 3], "b": [1, 1], "c": [1, 3]}, weight="a", multiply_by="b", divide_by="c")
    assert d.cells["set"].tolist() == ["a × b / c", "a", "b", "1 / c"]
    assert d.cells["ess"].tolist() == approx([2, 1.6, 2, 1.6])
    assert d.sets["role"].tolist() == ["weight", "factor", "factor", "factor"]


def test_log_factors_add():
    d = er.diagnose({"a": [0, math.log(6)], "b": [0, math.log(2)]}, weight="a", divide_by="b", log=True)
    assert d.cells.iloc[0][["ess", "max"]].tolist() == approx([1.6, 3])


def test_a_product_beyond_float64():
    d = er.diagnose({"a": [1e-200, 3e-200], "b": [1e-200, 1e-200]}, weight="a", multiply_by="b")
    assert d.cells.iloc[0][["n", "ess"]].tolist() == approx([2, 1.6])
    assert "out-of-range" in d.findings["code"].tolist()


def test_sets_are_never_stacked():
    table = {"imputation": [10, 10, 2, 2, 2], "id": [1, 2, 1, 2, 3], "w": [1, 3, 1, 1, 1]}
    cells = er.diagnose(table, weight="w", id="id", set="imputation").cells
    assert cells[["set", "n", "ess"]].to_numpy().tolist() == [["2", 3, 3], ["10", 2, 1.6]]


def test_repeated_sets_get_a_range():
    table = pd.concat([pd.DataFrame({"run": run, "w": [1, run]}) for run in range(1, 6)])
    ranges = er.diagnose(table, weight="w", set="run").ranges.iloc[0]
    assert ranges[["ess_min", "ess_median", "ess_max"]].tolist() == approx([36 / 26, 1.6, 2])


def test_cumulate_follows_time_not_rows():
    table = visits_of([2, 1, math.nan], [3, 2, 5], [None, 4, 1])[::-1]
    cells = er.diagnose(table, **BY_VISIT, cumulate=True).cells
    assert cells[["n", "n_missing", "max"]].to_numpy().tolist() == [[2, 1, 2], [2, 1, 6], [1, 1, 8]]


@pytest.mark.parametrize("factor", [1e3, 1e-3])
def test_cumulate_does_not_overflow(factor):
    table = visits_of([factor, 3 * factor], *[[factor, factor]] * 399)
    assert er.diagnose(table, **BY_VISIT, cumulate=True).cells["ess"].tolist() == approx([1.6] * 400)


def test_a_wide_table_matches_the_long_one(small_pieces):
    long = cohort(people=30, visits=12)
    wide = (
        long.pivot(index=["id", "arm"], columns="visit", values="w")
        .add_prefix("w_")
        .iloc[:, ::-1]
        .reset_index()
    )
    expected = er.diagnose(long, **COLUMNS)
    small_pieces(50)
    found = er.diagnose(wide, weight="w_{time}", id="id", group="arm")
    for table, columns in (("cells", ["time", "n", "ess", "p50"]), ("changes", ["leavers", "reweighting"])):
        pd.testing.assert_frame_equal(found.tables[table][columns], expected.tables[table][columns])


def test_a_wide_table_needs_no_id_and_may_have_wide_factors_and_groups():
    table = {"w1": [1, 1], "w2": [1, 3], "c1": [1, 1], "c2": [2, 2], "a1": [0, 0], "a2": [0, 1]}
    d = er.diagnose(table, weight="w{time}", multiply_by="c{time}", group="a{time}", cumulate=True)
    assert d.cells["sum_w"][:6].tolist() == [2, 2, 0, 8, 2, 6]
    assert d.changes["reweighting"][0] == approx(-0.4)


def test_empty_cells_at_the_end_of_a_row_are_no_draws():
    table = pd.DataFrame({"r1": [1, 1, None], "r2": [3, 1, 1], "r3": [None, 1, 1]})
    individuals = er.diagnose(table, weight="r{draw}", kind="importance").individuals
    assert individuals[["id", "draws", "status"]].to_numpy().tolist() == [
        [1, 2, "ok"],
        [2, 3, "ok"],
        [3, 3, "invalid"],
    ]


def test_interval_rows():
    table = {"id": list("AAB"), "from": [0, 10, 0], "to": [10, 20, 15], "w": [1, 3, 1]}
    cells = er.diagnose(table, weight="w", id="id", start="from", stop="to", at=[18, 0, 10, 12, 99]).cells
    assert cells["time"].tolist() == [0, 10, 12, 18, 99]
    assert cells["n"].tolist() == [0, 2, 2, 1, 0]
    assert cells["ess"][1:4].tolist() == [2, 1.6, 1]


@pytest.mark.parametrize("spell", [pd.to_datetime, lambda days: [f"{d[8:]}/{d[5:7]}/{d[:4]}" for d in days]])
def test_interval_rows_with_dates(spell):
    table = {
        "from": spell(["2024-01-01", "2024-02-01"]),
        "to": spell(["2024-02-01", "2024-03-25"]),
        "w": [1, 3],
    }
    cells = er.diagnose(table, weight="w", start="from", stop="to", at=["2024-02-01", "2024-02-02"]).cells
    assert cells["sum_w"].tolist() == [1, 3]


def test_a_group_or_set_that_no_time_covers_keeps_its_rows():
    table = {"g": list("AB"), "from": [0, 0], "to": [5, 20], "w": [1, 1]}
    for role, n in (("group", [1, 0, 1]), ("set", [0, 1])):
        d = er.diagnose(table, weight="w", start="from", stop="to", at=10, **{role: "g"})
        assert (d.cells["n"].tolist(), d.study.rows_left_out) == (n, 1)


def test_balance_is_taken_once_there_are_rows():
    table = {"g": list("AABB"), "from": [0] * 4, "to": [20] * 4, "w": [1] * 4, "x": [0, 2, 3, 5]}
    balance = er.diagnose(
        table, weight="w", group="g", start="from", stop="to", at=[0, 10], covariates="x"
    ).balance
    assert balance.iloc[0][["time", "smd_weighted"]].tolist() == approx([10, 3 / 2**0.5])


def test_months_written_with_a_dot():
    cells = er.diagnose({"t": ["01.2024", "11.2023", "12.2023"], "w": [1] * 3}, weight="w", time="t").cells
    assert cells["time"].tolist() == ["11.2023", "12.2023", "01.2024"]


def test_clones_have_an_id_of_several_columns():
    table = {"id": [1, 1, 1], "visit": [0, 0, 1], "arm": list("ABA"), "w": [1, 3, 2]}
    d = er.diagnose(table, **COLUMNS | {"id": ["id", "arm"]})
    assert d.changes.iloc[0][["n_left", "leavers"]].tolist() == approx([1, -0.6])
    assert d.dominant["id"][0] == "1 / B"


def test_repeated_trials_may_be_the_groups():
    table = pd.DataFrame(
        [(person, trial, 1) for person in range(30) for trial in range(20)], columns=["id", "trial", "w"]
    )
    assert (
        er.diagnose(table, weight="w", id=["id", "trial"], person="id", group="trial").cells["n"].tolist()
        == [600] + [30] * 20
    )


def test_ids_are_text_as_typed_less_stray_spaces(small_pieces):
    small_pieces(2)
    table = {"id": ["007", "7", "é", " 007", "e\u0301"], "visit": [0, 0, 0, 1, 1], "w": [1] * 5}
    d = er.diagnose(table, **BY_VISIT)
    assert (d.study.people, d.changes["n_left"][0], d.changes["n_entered"][0]) == (3, 1, 0)


@pytest.mark.parametrize("late", ["007", "+7", "-7", "0x7", "7a", "٧", "9" * 19])
def test_an_id_that_is_no_plain_number_may_come_after_many_that_are(tmp_path, small_pieces, late):
    ids = [*map(str, range(20)), late, " 7", *map(str, range(8, 20))]
    rows = pd.DataFrame({"id": ids, "visit": [0] * 20 + [1] * 14, "w": [1] * 20 + [9] + [1] * 13})
    rows.to_feather(tmp_path / "rows.feather", chunksize=4)
    small_pieces(2)
    d = er.diagnose(tmp_path / "rows.feather", **BY_VISIT)
    assert (d.study.people, d.changes["n_left"][0], d.changes["n_entered"][0]) == (21, 7, 1)
    assert d.dominant.query("rank == 1")["id"].tolist() == ["0", late]


@pytest.mark.parametrize("kind", [int, str, float])
def test_runs_of_ids_may_be_cut_anywhere_and_end_in_one_row(monkeypatch, kind):
    monkeypatch.setattr(id_coding, "_RUNS_AT_ONCE", 100)
    rows = {"id": [kind(row // 3) for row in range(1201)], "visit": [row % 3 for row in range(1201)]}
    d = er.diagnose(rows | {"w": [1] * 1201}, **BY_VISIT)
    assert (d.study.people, d.changes["n_left"].tolist()) == (401, [1, 0])


def test_each_set_has_its_baseline_at_its_own_first_time(small_pieces):
    rows = pd.DataFrame({"id": [*range(4)] * 3, "visit": [0] * 4 + [1] * 4 + [2] * 4, "w": [1, 3] * 6})
    rows = rows.assign(arm=[0, 0, 1, 1] * 3, x=range(12))
    both = pd.concat([rows.assign(run="early"), rows[4:].assign(run="late")])
    small_pieces(2)
    d = er.diagnose(both, **BY_VISIT, group="arm", set="run", covariates="x")
    assert d.balance["time"].tolist() == [0, 1]
    assert d.means["weighted"].tolist() == [0.75, 2.75, 4.75, 6.75]


def test_a_sorted_file_has_its_covariates_in_the_scratch_file_once(tmp_path, small_pieces, monkeypatch):
    rows = cohort(people=200, visits=10).sort_values(["id", "visit"])
    rows.assign(x=rows["visit"] + 1000.5).to_parquet(tmp_path / "rows.parquet")
    keep, kept = Scratch.keep, []
    monkeypatch.setattr(Scratch, "keep", lambda self, array: kept.append(array) or keep(self, array))
    small_pieces(100)
    er.diagnose(tmp_path / "rows.parquet", **COLUMNS, covariates="x")
    assert sum((array == 1009.5).sum() for array in kept) == (rows["visit"] == 9).sum() > 0


def test_infinity_may_label_a_group():
    d = er.diagnose({"w": [1, 2, 3, 40, 2], "dose": [1.5, 1.5, *[math.inf] * 3]}, weight="w", group="dose")
    assert d.cells["ess"][1] == approx(9 / 5) and "inf" in str(d).split()


def test_a_missing_group_is_a_group_and_an_unused_level_is_not():
    arm = pd.Categorical(["B", None, "A"], ["C", "B", "A"])
    cells = er.diagnose(pd.DataFrame({"arm": arm, "w": [1, 2, 3]}), weight="w", group="arm").cells
    assert cells["group"][1:].tolist() == ["B", "A", "(missing)"]


def test_rows_with_neither_weight_nor_time_are_counted_apart():
    d = er.diagnose({"id": [1, 2, None], "visit": [0, None, 0], "w": [1, None, None]}, **BY_VISIT)
    assert (d.cells["rows"][0], d.study.rows_left_out) == (1, 2)


def test_the_input_is_left_as_it_was():
    table = cohort()
    before = table.copy(deep=True)
    er.diagnose(table, **COLUMNS, cumulate=True)
    er.diagnose(table, weight="w", kind="importance")
    pd.testing.assert_frame_equal(table, before)
