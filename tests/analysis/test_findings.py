"""What gets a remark, and what it says."""

import numpy as np
import pandas as pd
import pytest
from studies import COLUMNS, cohort, draws, finding_codes, long_draws, visits_of

import essreport as er
from essreport.reporting.topics import module_of

BY_VISIT = {"weight": "w", "id": "id", "time": "visit"}


def found(table, **options):
    return {row["code"]: row for row in er.diagnose(table, **options).findings.to_dict("records")}


def test_every_finding_has_a_rank_and_a_sentence():
    assert [
        code for topic, code in finding_codes() if not hasattr(module_of(topic), code.replace("-", "_"))
    ] == []


def test_equal_weights_raise_no_alarm():
    said = found(cohort().assign(w=2.5), **COLUMNS)
    assert {row["level"] for row in said.values()} == {"note"}
    assert next(iter(said)) == "equal-weights"
    assert not {"dominant-person", "pooling-hides", "truncation", "group-lowest"} & set(said)


def test_the_lowest_fraction_and_the_causes_of_the_fall():
    said = found(visits_of([1] * 8, [1, 1, 1, 2, 2, 2], [1, 1, 3, 3]), **BY_VISIT)
    assert said["ess-lowest"]["time"] == 2
    assert "from 8 of 8 contributors at visit 0 to 3.2 of 4" in said["ess-lowest"]["message"]
    # Leavers: 6 - 8, and 25/7 - 5.4. Reweighting: the rest of 3.2 - 8.
    assert (
        said["ess-change"]["message"]
        == "Of the fall of 4.8 in ESS, 3.8 comes from people leaving and 1.0 from changing weights."
    )


def test_a_drop_is_put_down_to_concentration_or_to_count():
    concentrated = found(visits_of([1] * 12, [1] * 11 + [9]), **BY_VISIT)["ess-drop"]
    assert (
        concentrated["level"] == "attention"
        and "concentrated weights account for all" in concentrated["message"]
    )
    fewer = found(visits_of([1] * 24, [1] * 12), **BY_VISIT)["ess-drop"]
    assert fewer["level"] == "note" and "Fewer contributors account for all" in fewer["message"]


@pytest.mark.parametrize(
    ("later", "reason"),
    [([1, 1, 1], "heavy contributors left"), ([1] * 4, "evened out"), ([1, 1, 1, 5, 5], "entered")],
)
def test_a_rise_has_its_reason(later, reason):
    assert reason in found(visits_of([1, 1, 1, 5], later), **BY_VISIT)["ess-rises"]["message"]


def test_pooling_hides_a_group():
    table = {"arm": ["big"] * 200 + ["small"] * 10, "w": [1] * 200 + [0.1] * 8 + [1.6] * 2}
    hidden = found(table, weight="w", group="arm")["pooling-hides"]
    assert hidden["group"] == "small" and "0.31 (3.1 of 10 contributors)" in hidden["message"]


def test_one_person_is_heaviest_again_and_again():
    said = found(visits_of(*[[1] * 11 + [9]] * 4, [1] * 12), **BY_VISIT)
    assert (said["dominant-person"]["id"], said["dominant-person"]["alias"]) == (12, "Person A")
    assert "at 4 of 5 visits" in said["dominant-person"]["message"]
    assert "45% of the total" in said["dominant-person"]["message"] and "dominant-weight" not in said


def test_undefined_cells_and_few_contributors():
    said = found(visits_of([1] * 12, [0, 0], [1, 1]), **BY_VISIT)
    assert (said["undefined-cells"]["time"], said["undefined-cells"]["level"]) == (1, "attention")
    assert "only 2 contributors at visit 2" in said["few-contributors"]["message"]


def test_times_of_their_own_point_to_interval_rows():
    table = cohort().assign(visit=lambda t: t["visit"] * 1000 + np.arange(len(t)) % 997)
    first = (d := er.diagnose(table, **COLUMNS)).findings.iloc[0]
    assert first["code"] == "own-times" and "Interval rows" in first["message"]
    assert "Fraction" not in str(d)  # As the appendix, the printed result shows no table of ESS.
    assert "own-times" not in found(cohort(visits=60), **COLUMNS)


@pytest.mark.parametrize(("mean", "level"), [(1.05, "note"), (1.5, "attention")])
def test_the_mean_of_stabilized_weights(mean, level):
    table = visits_of([1] * 40, [mean] * 40, [9])
    assert found(table, **BY_VISIT, stabilized=True)["stabilized-mean"]["level"] == level
    assert "stabilized-mean" not in found(table, **BY_VISIT)


def test_cross_sections_and_long_tails_are_not_times_of_their_own():
    waves = pd.DataFrame({"id": range(3000), "visit": np.arange(3000) % 60, "w": 1.0})
    assert "own-times" not in found(waves, **BY_VISIT)
    assert "own-times" not in found(visits_of([1] * 200, [1] * 90, *[[1, 2]] * 40), **BY_VISIT)


def test_an_empty_visit_gives_no_story_of_leavers_and_entrants():
    assert "ess-change" not in found(visits_of([1] * 9, [0] * 9, [1] * 6), **BY_VISIT)
    said = found(visits_of([0] * 9, [1] * 9, [1] * 6, [0]), **BY_VISIT)["ess-change"]["message"]
    assert said.startswith("The fall of 3.0 in ESS from visit 1 to visit 2 comes entirely from people")


def test_of_repeated_sets_the_middle_one_is_described():
    table = pd.concat(
        [pd.DataFrame({"run": run, "w": [1, top], "c": 1}) for run, top in enumerate([1, 9, 3, 2, 5])]
    )
    said = found(table, weight="w", multiply_by="c", set="run")
    assert said["ess-overall"]["set"] == "w × c, 2" and "is 1.6 of 2" in said["ess-overall"]["message"]
    assert "“w” costs most: by itself it has an ESS fraction of 0.80" in said["factor-cost"]["message"]


def test_a_covariate_that_separates_the_groups():
    table = {"g": list("aabb"), "w": [1] * 4, "x": [1, 2, 1, 2], "site": [0, 0, 1, 1]}
    assert (
        "site"
        in found(table, weight="w", group="g", covariates=["x", "site"])["balance-unscalable"]["message"]
    )


def test_the_factor_that_costs_most():
    said = found(
        {"treatment": [1, 1, 1], "censoring": [1, 1, 4]}, weight="treatment", multiply_by="censoring"
    )
    assert (
        "“censoring” costs most: by itself it has an ESS fraction of 0.67" in said["factor-cost"]["message"]
    )


def test_negative_weights_and_lookalike_labels():
    said = found({"g": ["AA", "Aa", "aa"], "w": [2, 2, -1]}, weight="w", group="g", allow_negative=True)
    assert "below 1" in said["negative-weights"]["message"]
    assert all(label in said["lookalike-labels"]["message"] for label in ("AA", "Aa", "aa"))


def test_the_individuals_to_look_at():
    matrix = np.zeros((5, 40))
    matrix[3, 0], matrix[1] = 30, -np.inf
    said = found(matrix, kind="importance", log=True, draws_in="columns")
    assert (said["low-individuals"]["id"], said["undefined-individuals"]["id"]) == (4, 2)
    assert "all their weights are zero" in said["undefined-individuals"]["message"]


def test_who_is_low_in_every_run():
    runs = []
    for run in range(3):
        matrix = draws(6, seed=run) * 0.01
        matrix[[run, 5], 0] = 30
        runs.append(long_draws(matrix).assign(run=run))
    said = found(pd.concat(runs), kind="importance", weight="w", log=True, id="id", set="run")[
        "low-in-every-set"
    ]
    assert said["id"] == "SECRET00005" and "all 3 weight sets for 1 individual" in said["message"]
