"""Events and risks, worked by hand. Each weight stays as it starts.

    drug: weights 3, 1, 2, 2. Events of 3 at month 6 and of 1 at month 12: risks of 3/8 and 1/2.
    placebo: weights 1, 1, 1, 1. One leaves after month 0, and one has the event at month 12: 1/3.

Nobody is lost between events, so a risk is a weighted mean, and a person's influence is w (y - risk) / W:
3/16, 1/16, -1/8, -1/8 (variance 18/256), and 2/9, -1/9, -1/9 (variance 6/81).
"""

import pandas as pd
import pytest
from reporting.pages import FOLLOW_UP, Appendix, near, visits

import essreport as er

ROWS = visits([
    ("drug", 3, 3), ("drug", 1, 1, 1), ("drug", 2, 2, 2), ("drug", 2, 2, 2),
    ("placebo", 1), ("placebo", 1, 1, 1), ("placebo", 1, 1, 1), ("placebo", 1, 1, 1),
])  # fmt: skip
ROWS["died"] = [int(key in {(1, 6), (2, 12), (6, 12)}) for key in zip(ROWS["id"], ROWS["month"])]
STUDY = FOLLOW_UP | {"group": "arm", "treated": "drug", "event": "died"}
EVENTS = "Events (“died”) and the weighted risk up to month 12."
COMPARISON = "Weighted comparison of drug against placebo, up to month 12."
page = Appendix(ROWS, truncate=[30], **STUDY)


def test_clones_that_differ_by_a_factor_alone_have_no_influential_person():
    clones = pd.concat([ROWS.assign(arm="drug", w=ROWS["w"] / 7), ROWS.assign(arm="placebo")])
    rows = er.diagnose(clones, **STUDY | {"id": ["id", "arm"]}, person="id", truncate=0).contrasts
    assert rows["se"].tolist() == [0, 0] and rows[["top_share", "alias"]].isna().all(axis=None)


def test_events_and_risks():
    table = {heading: cells.split(" | ")[:2] for heading, cells in page.table(EVENTS).items()}
    assert table == {
        "Group": ["drug", "placebo"],
        "Events: Number": ["2", "1"],
        "Events: Weighted": ["4.00", "1.00"],
        "Events: Effective": ["1.6", "1.0"],
        "Events: Largest (%)": ["75.0", "100.0"],
        "Risk (%): Estimate": ["50.0", "33.3"],
        "Risk (%): SE": ["26.5", "27.2"],
        "Effective size": ["–", "–"],
    }


def test_sentences():
    assert page.finding("events").startswith(
        "Up to month 12 there is 1 event in the group “placebo” and 2 events (1.6 effective) in the group"
    )
    assert page.finding("comparison") == (
        "The weighted risk at month 12 is 50.0% in the group “drug” and 33.3% in the group “placebo”, "
        "a difference of 16.7 percentage points (standard error 38.0). With fewer than 10 effective events "
        "in a group, that is unreliable."
    )
    # 4/81 of 18/256 + 6/81
    assert page.finding("influential-person").endswith("34% of the variance of the risk difference.")


def test_comparison():
    table = {heading: cells.split(" | ")[0] for heading, cells in page.table(COMPARISON).items()}
    assert [table[name] for name in ("Estimate", "SE or 95% interval")] == ["16.7", "SE 38.0"]
    assert table["Largest part of the variance: Share (%)"] == "34.2"


def test_why_people_left():
    assert page.table("Why follow-up ended, up to month 12.") == {
        "Group": "drug | placebo | All",
        "Left: Event": "2 | 1 | 3",
        "Left: Weight zero or missing": "0 | 0 | 0",
        "Left: No further row": "0 | 1 | 1",
        "Followed to the end": "2 | 2 | 4",
    }


def test_curves_with_the_numbers_beneath():
    caption = "Weighted risk of “died” by month, with the number at risk and their ESS beneath."
    panel = page.figure(caption)["Risk (%)"]
    assert panel.x == {"drug": [0, 0, 6, 12], "placebo": [0, 0, 6, 12]}
    assert panel.y == near({"drug": [0, 0, 37.5, 50], "placebo": [0, 0, 0, 33.333]})
    assert " ".join(panel.texts) == (
        "Number at risk drug 4 4 3 placebo 4 3 3 ESS drug 3.6 3.6 2.8 placebo 4.0 3.0 3.0"
    )


def test_the_price_of_truncation():
    # The 70th percentile is 2, so the weight of 3 becomes 2: a risk of 3/7 on drug.
    table = page.table(
        "What truncation costs: the ESS beside the estimate up to month 12, drug against placebo."
    )
    assert table["Risk difference (points): Estimate"] == "16.7 | 9.5"
    assert (table["ESS at month 12: drug"], table["ESS at month 12: placebo"]) == ("2.8 | 2.8", "3.0 | 3.0")


def test_enough_events_give_an_effective_size():
    # Twenty copies: the variance is a twentieth, so the sizes are 20 (1/4) / (18/256) and 20 (2/9) / (6/81).
    copies = Appendix(pd.concat(ROWS.assign(id=ROWS["id"] + 10 * k) for k in range(20)), **STUDY)
    assert copies.table(EVENTS)["Effective size"].startswith("71.1 | 60.0")
    assert copies.finding("comparison").endswith(
        "71.1 (drug) and 60.0 (placebo) people would give the same precision."
    )


@pytest.mark.parametrize(
    ("died", "note"),
    [([], "placebo: there is no event."), ([6, 7, 8], "placebo: everyone who was left had the event")],
)
def test_an_arm_without_events_or_with_a_risk_of_one(died, note):
    last = ROWS["id"].isin(died) & (ROWS["month"] == 12)
    page = Appendix(ROWS.assign(died=ROWS["died"].where(ROWS["arm"] == "drug", last.astype(int))), **STUDY)
    assert note in page.notes(EVENTS)


def test_a_treatment_that_changes_has_no_risks():
    page = Appendix(
        ROWS.assign(arm=ROWS["arm"].mask((ROWS["id"] == 3) & (ROWS["month"] == 0), "placebo")), **STUDY
    )
    assert page.table(COMPARISON)["Measure"] == "Hazard ratio"
    assert "have no risk curves" in page.text and "weighted risk" not in page.text


def test_events_and_an_outcome_do_not_repeat_their_caveat():
    both = Appendix(ROWS.assign(y=ROWS["id"]), outcome="y", **STUDY).text
    assert both.count("The estimates are a check on the weights") == 1
    assert "The outcomes’ means are only a check, too. They are crude weighted means." in both
