"""With `redact_below`, nothing that leaves holds a small count or one person's value."""

import json
import re
import subprocess
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import essreport as er
from essreport.analysis.run import analyse_rows
from essreport.diagnostics import Diagnostics
from essreport.model.study import Description
from essreport.options import AnalysisOptions
from essreport.read.frames import PandasTable
from essreport.read.source import Source
from essreport.reporting.document import Figure
from essreport.rows.loading import load_weights

ODD_WEIGHT, ODD_COUNT = 77.7123, 613
ROLES = {"weight": "w", "id": "id", "time": "month", "group": "arm"}
STUDY = ROLES | {"event": "died", "covariates": ["age", "rare"], "redact_below": 8}


def cohort(odd=ODD_WEIGHT):
    """613 on control and 212 treated. Three treated leave after month 0, and three are left at month 36."""
    random = np.random.default_rng(2)
    last = np.concatenate([random.choice([6, 12, 24, 24], ODD_COUNT), [0] * 3, [36] * 3])
    last = np.concatenate([last, random.choice([6, 12, 24, 24], 206)])
    last[:40] = 36
    people = pd.DataFrame({"id": [f"P{i}x" for i in range(len(last))], "last": last})
    people["arm"] = np.where(people.index < ODD_COUNT, "control", "treated")
    people = people.assign(age=random.normal(60, 9, len(last)), rare=(people.index % 300 == 7).astype(int))
    rows = people.merge(pd.DataFrame({"month": [0, 6, 12, 24, 36]}), how="cross").query("month <= last")
    rows["died"] = ((rows["month"] == rows["last"]) & (random.random(len(rows)) < 0.2)).astype(int)
    rows["w"] = np.where(
        (rows["id"] == "P20x") & (rows["month"] == 12), odd, random.lognormal(0, 0.4, len(rows))
    )
    return rows


@pytest.fixture(scope="module")
def result():
    return er.diagnose(cohort(), **STUDY)


def text_of(path):
    if path.suffix == ".pdf":
        return subprocess.run(["pdftotext", path, "-"], capture_output=True, text=True, check=True).stdout
    if path.suffix == ".docx":
        return re.sub(r"<(?!wp:docPr)[^>]*>", " ", zipfile.ZipFile(path).read("word/document.xml").decode())
    return re.sub(
        r'(?s)<style.*?</style>|base64,[^"]*|\b(d|x|y|id|href|clip-path|transform)="[^"]*"',
        " ",
        path.read_text(),
    )


@pytest.mark.parametrize("suffix", [".html", ".pdf", ".docx", ".md", ".tex", ".json", ".csv"])
def test_no_output_holds_what_was_planted(result, suffix, tmp_path):
    er.report(result, show_ids=True).save(tmp_path / f"out{suffix}")
    text = text_of(tmp_path / f"out{suffix}") + str(result)
    assert "615" in text
    assert not re.findall(r"(?<![\d.])(77\.7|613(?![\d.])|825\.\d|212(?![\d.]))|P\d+x|Person A", text)


def numbers_in(value):
    if isinstance(value, dict | list | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            yield from numbers_in(item)
    elif isinstance(value, np.ndarray | float | int):
        yield from np.ravel(value).astype(float)


def test_no_figure_is_drawn_from_what_was_planted(result):
    figures = [block for block in er.report(result).document.blocks if isinstance(block, Figure)]
    drawn = np.array([*numbers_in([figure.picture._arguments for figure in figures])])
    assert len(figures) >= 4 and (drawn == 615).any()
    assert not np.isclose(drawn[:, None], [ODD_WEIGHT, ODD_COUNT, 212, 209], rtol=1e-4).any()


def test_counts_are_rounded_or_hidden_and_ratios_give_none_back(result):
    counts = r"rows|n|n_.*|ess|ess_(from|to|at_lowest)|events|effective_.*|left_.*|followed|leavers|entrants"
    for name, table in result.tables.items():
        values = table.filter(regex=f"^({counts})$").to_numpy(float, na_value=np.nan)
        assert not (values % 5 > 1e-6).any(), name
    cells = result.cells.set_index(["time", result.cells["group"].astype(object).fillna("all")])
    assert cells.loc[0, "n"].to_dict() == {"all": 825, "control": 615, "treated": 210}
    assert cells[["sum_w", "min", "max", "max_share"]].isna().all(axis=None)
    shown = cells.dropna(subset="ess")
    assert shown["ess_fraction"].tolist() == approx((shown["ess"] / shown["n"]).tolist())
    assert (1 + shown["cv"] ** 2).tolist() == approx((shown["n"] / shown["ess"]).tolist())
    # The three who are left, and the pool that would give them away.
    assert cells.loc[36, "redacted"].to_dict() == {"all": True, "control": False, "treated": True}
    assert cells[cells["redacted"]].drop(columns=["set", "group", "redacted"]).isna().all(axis=None)
    assert result.sets[["rows", "n"]].isna().all(axis=None) and result.study.rows is None
    # The three who left, likewise.
    assert result.changes.query("time_from == 0")["n_left"].isna().tolist() == [True, False, True]


def test_percentiles_and_cut_offs_need_enough_people_beyond_them(result):
    first = result.cells.query("time == 0")
    assert first["p99"].notna().tolist() == [True, False, False]  # 9, 7 and 3 lie beyond it.
    assert result.truncation["upper"].notna().tolist() == [False, True, True]
    assert result.contrasts.query("percent == 1")["estimate"].isna().all()


def test_each_step_of_a_risk_curve_holds_enough_events(result):
    deaths = cohort().query("arm == 'treated' and died == 1")["month"]
    steps = result.risks.query("group == 'treated'")
    so_far = [(deaths <= time).sum() for time in steps["time"]]
    assert len(steps) > 1 and np.diff(so_far, prepend=0).min() >= 8 and so_far[-1] == (deaths <= 24).sum()


def test_a_rare_level_hides_its_covariate_or_outcome(result):
    assert result.means.groupby("covariate")["unweighted"].count().to_dict() == {"age": 2, "rare": 0}
    rows = pd.DataFrame({"w": [90] + [1] * 59, "y": ["odd"] + ["a", "b"] * 29 + ["a"], "x": range(60)})
    estimates = er.diagnose(rows, weight="w", outcome=["y", "x"], redact_below=8).estimates.query(
        "percent == 0"
    )
    assert estimates.groupby("outcome")["estimate"].count().to_dict() == {"x": 1, "y": 0}


def test_few_events_hide_the_arm_the_pool_and_the_contrasts():
    rows = cohort()
    rows.loc[rows.query("arm == 'treated' and died == 1").index[3:], "died"] = 0
    result = er.diagnose(rows, **STUDY)
    assert result.events["events"].isna().tolist() == [True, False, True]
    assert result.contrasts["estimate"].isna().all() and set(result.risks["group"]) == {"control"}


def test_people_count_and_not_their_rows():
    rows = {"who": [i // 10 for i in range(50)], "w": [1, 2] * 25}
    assert er.diagnose(rows, weight="w", person="who", redact_below=8).cells["redacted"].all()


def test_rounding_never_passes_for_equal_weights():
    result = er.diagnose([1] * 50 + [1.2] * 50, redact_below=8)
    assert result.cells["ess"].tolist() == [100] and "equal-weights" not in result.findings["code"].tolist()


def test_a_saved_result_can_be_suppressed_and_stays_so(result, tmp_path):
    er.report(er.diagnose(cohort(), **STUDY | {"redact_below": None})).save(tmp_path / "open.json")
    er.report(er.load(tmp_path / "open.json", redact_below=8)).save(tmp_path / "later.json")
    er.report(result).save(tmp_path / "at-once.json")
    later, at_once = (json.loads((tmp_path / f"{name}.json").read_text()) for name in ("later", "at-once"))
    assert later["tables"] == at_once["tables"]
    assert er.report(er.load(tmp_path / "later.json")).to_html() == er.report(result).to_html()
    with pytest.raises(er.EssReportError, match="finished analysis"):
        er.load(tmp_path / "later.json", round_to=10)


def test_draws_and_personal_dates_are_refused():
    with pytest.raises(er.EssReportError, match="redact_below"):
        er.diagnose([1, 2], kind="importance", redact_below=8)
    rows = {"id": [*range(40)] * 2, "day": range(80), "w": [1, 2] * 40}
    with pytest.raises(er.EssReportError, match="times of their own"):
        er.diagnose(rows, weight="w", id="id", time="day", redact_below=8)


@pytest.mark.parametrize(
    "values",
    [[1] * 5 + [0] * 48 + [None] * 60, [2] * 3 + [1] * 110, [98765] + [0] * 112, [4.5] * 2 + [None] * 111],
)
def test_a_value_that_few_have_is_hidden_however_it_is_coded(values):
    rows = pd.DataFrame({"arm": [0] * 113 + [1] * 113, "w": [1, 2] * 113, "x": values * 2, "age": range(226)})
    result = er.diagnose(rows, weight="w", group="arm", covariates=["x", "age"], outcome="x", redact_below=8)
    assert result.means.groupby("covariate")["weighted"].count().to_dict() == {"age": 2, "x": 0}
    assert result.estimates.dropna(subset="group")["estimate"].isna().all()
    assert "The figures for x could give a small" in str(result)
    margins = er.diagnose(rows[:113], weight="w", covariates=["x", "age"], redact_below=8).margins
    assert margins["weighted"].isna().tolist() == [True, False]


def test_counts_that_differ_by_one_do_not_pin_each_other_down():
    rows = {"w": [1, 2] * 113, "arm": [0] * 113 + [1] * 113, "male": ([1] * 47 + [0] * 66) * 2}
    result = er.diagnose(rows, weight="w", group="arm", covariates="male", outcome="male", redact_below=8)
    assert result.estimates.query("percent == 0 and group == 0")[["n", "df"]].iloc[0].tolist() == [115, 114]
    assert result.means["unweighted"].tolist() == [45 / 115] * 2


def test_events_of_a_few_people_in_many_trials_are_hidden():
    rows = pd.DataFrame([(p, k) for p in range(50) for k in range(4)], columns=["p", "k"]).assign(w=1, t=1)
    roles = {"weight": "w", "id": ["p", "k"], "person": "p", "time": "t", "event": "e", "redact_below": 8}
    assert er.diagnose(rows.assign(e=(rows["p"] < 3) * 1), **roles).events["events"].isna().all()
    assert er.diagnose(rows.assign(e=(rows["p"] < 10) * 1), **roles).events["events"].tolist() == [40]


def test_nothing_gives_back_a_dominant_weight_or_a_withheld_step(result):
    planted = result.cells.query("time == 12 and group == 'control'")
    assert planted[["mean", "sd"]].isna().all(axis=None) and result.risks["group"].notna().all()


def test_a_small_group_is_named_and_the_others_are_still_shown():
    rows = {"g": ["a"] * 100 + ["b"] * 50 + ["c"] * 3, "w": [1, 2, 3] * 51, "y": range(153)}
    result = er.diagnose(rows, weight="w", group="g", outcome="y", redact_below=8)
    assert result.messages[0].startswith(
        "There are fewer than 8 contributors in the group “c”. Their figures"
    )
    page = er.report(result).to_markdown()
    assert "Precision of the outcomes" in page and "Distribution of the weights" in page


def visits(times, people=200):
    return pd.DataFrame([(who, time) for who in range(people) for time in range(times)], columns=["id", "t"])


def test_a_margin_does_not_give_the_degrees_of_freedom_back():
    rows = pd.DataFrame({"w": 1, "y": np.arange(120) ** 0.5, "c": np.arange(120) % 6})
    for n in (11, 12):  # Both are shown as 10, and t with 9 degrees of freedom is 2.262.
        (row,) = er.diagnose(rows[:n], weight="w", outcome="y", truncate=0, redact_below=8).estimates.iloc
        assert row["margin"] / row["se"] == approx(2.262, abs=0.005)
    row = er.diagnose(rows, weight="w", outcome="y", cluster="c", redact_below=8).estimates.iloc[0]
    assert row["se"] > 0 and row[["df", "margin"]].isna().all()


@pytest.mark.parametrize(
    ("others", "pooled"),
    [({}, np.nan), ({"c": [0] * 5}, np.nan), ({"c": [1] * 7 + [0] * 43}, 100 / 250)],
)
def test_the_pooled_share_does_not_give_a_rare_one_back(others, pooled):
    groups = {"a": [1] * 3 + [0] * 97, "b": [1] * 90 + [0] * 10} | others
    rows = pd.DataFrame([(name, y, 1) for name, own in groups.items() for y in own], columns=["g", "y", "w"])
    result = er.diagnose(rows, weight="w", group="g", outcome="y", truncate=0, redact_below=8)
    assert result.estimates["estimate"].tolist()[:3] == approx([pooled, np.nan, 0.9], nan_ok=True)


@pytest.mark.parametrize(("spared", "risks"), [(1, [0.5]), (10, [0.5, 0.9])])
def test_a_risk_needs_enough_people_without_the_event(spared, risks):
    rows = visits(2, 100).query("t == 0 or id < 50").assign(w=1)
    rows["e"] = (rows["id"] >= np.where(rows["t"] == 0, 50, spared)) * 1
    result = er.diagnose(rows, weight="w", id="id", time="t", event="e", redact_below=8)
    assert result.risks["risk"].tolist() == risks
    assert result.estimates["estimate"].dropna().tolist()[:1] == risks[1:]
    assert er.report(result).to_markdown()


def test_a_dominant_weight_does_not_show_through_a_persons_several_rows():
    rows = visits(5).assign(w=lambda own: np.where(own["id"] == 0, ODD_WEIGHT, 1))
    over_time = er.diagnose(rows, weight="w", id="id", time="t", redact_below=8)
    in_trials = er.diagnose(rows, weight="w", id=["id", "t"], person="id", redact_below=8)
    for table in (over_time.sets, in_trials.sets, in_trials.cells):
        assert table[["mean", "sd"]].isna().all(axis=None)
    # The heaviest 5% would carry (9 + w) / (199 + w).
    assert in_trials.concentration["share"].isna().all() and er.report(in_trials).to_markdown()
    spread = er.diagnose(rows.assign(w=1 + rows["id"] % 2), weight="w", id="id", time="t", redact_below=8)
    assert spread.sets[["mean", "sd"]].iloc[0].tolist() == [1.5, 0.5]


def test_a_truncation_of_one_persons_rows_is_hidden():
    rows = visits(10).assign(w=lambda own: np.where(own["id"] == 0, ODD_WEIGHT, 1))
    result = er.diagnose(rows, weight="w", id=["id", "t"], person="id", redact_below=8)
    assert result.truncated_cells["ess"].isna().all()


def test_no_total_gives_back_the_counts_that_are_hidden_at_each_time():
    rows = visits(10).assign(w=1, kept=lambda own: (own["id"] > 0) * 1)
    result = er.diagnose(rows, weight="w", id="id", time="t", subset="kept=1", redact_below=8)
    assert result.cells["n_zero"].isna().all()  # Ten counts that add up to 10 are all 1.
    assert result.sets[["n", "n_zero"]].isna().all(axis=None) and result.study.rows_outside_subset is None
    assert result.sets["rows"].tolist() == [2000]


def test_balance_at_a_later_time_does_not_give_a_rare_level_back():
    rows = visits(2).assign(w=1, g=lambda own: own["id"] // 100, x=lambda own: (own["id"] % 100 < 20) * 1)
    rows = rows.query("t == 0 or id % 100 >= 50 or id in (100, 101)").assign(age=lambda own: own["id"])
    result = er.diagnose(
        rows, weight="w", id="id", time="t", group="g", covariates=["x", "age"], redact_below=8
    )
    later = result.balance_over_time.query("time == 1")  # For x it would be 2/52 over an SD of 0.4.
    assert later["smd_unweighted"].isna().tolist() == [True, False] and er.report(result).to_markdown()
    own = result.balance_over_time.query("covariate == 'x'")  # At 0, at 1, and over all times.
    assert own["smd_unweighted"].isna().tolist() == [False, True, True]


def test_nothing_says_that_a_hidden_group_is_all_alike():
    rows = {"g": [0] * 100 + [1] * 3, "w": [1, 2] * 50 + [1] * 3, "x": [0, 1] * 50 + [1] * 3}
    result = er.diagnose(rows, weight="w", group="g", covariates="x", estimand="att", redact_below=8)
    assert not result.balance["unscalable"].any()


def test_a_correlation_with_a_rare_level_is_hidden():
    rows = pd.DataFrame({"w": 1, "dose": range(100), "x": [1] + [0] * 99, "z": [0, 1] * 50})
    options = AnalysisOptions.parse({"weight": "w", "covariates": ["x", "z"], "redact_below": 8})
    source = Source(PandasTable(rows, "rows"), options, description=Description(exposure="dose"))
    with load_weights(source, options) as weights:
        result = Diagnostics(analyse_rows(weights))
    assert (
        result.correlations["weighted"].isna().tolist() == [True, False] and er.report(result).to_markdown()
    )


def test_the_first_releases_balance_is_hidden_since_it_does_not_say_what_is_rare(tmp_path):
    saved = json.loads((Path(__file__).parents[1] / "saved/result-v1.json").read_text())["analyses"][0]
    (tmp_path / "old.json").write_text(json.dumps(saved))
    result = er.load(tmp_path / "old.json", redact_below=1, round_to=1)
    assert not result.cells["redacted"].any() and result.balance["smd_weighted"].isna().all()
