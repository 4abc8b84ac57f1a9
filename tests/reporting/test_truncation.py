"""What truncation would buy.

The weights are 1, 2, 3, 4, 4, 5, 5, 6, 8, 10, 20, so each tenth percentile is one of them. Their sum and sum
of squares are 68 and 696 as given, 59 and 399 within 2 to 10, and 57 and 337 within 3 to 8.
"""

import pytest
from reporting.pages import Appendix, visits

ROWS = visits([("a", 4, 1, 2), ("a", 5, 20, 8), ("b", 5, 10), ("b", 6, 3, 4)])


@pytest.mark.parametrize(
    ("time", "spanner", "ess", "fraction", "rise"),
    [
        (None, "", "6.6 | 8.7 | 9.6", "0.604 | 0.793 | 0.876", "from 6.6 to 8.7"),
        # Month 6 is the lowest: 1156/510, 625/213 and 484/146.
        ("month", "At month 6: ", "2.3 | 2.9 | 3.3", "0.567 | 0.734 | 0.829", "at month 6 from 2.3 to 2.9"),
    ],
)
def test_table_and_sentence(time, spanner, ess, fraction, rise):
    page = Appendix(ROWS, weight="w", time=time, truncate=[10, 20])
    assert page.table("The weights and the ESS under truncation.") == {
        "Percentiles": "None | 10%, 90% | 20%, 80%",
        "Cut-off: Lower": " | 2.00 | 3.00",
        "Cut-off: Upper": " | 10.0 | 8.0",
        "Weights: Changed": "0 | 2 | 4",
        "Weights: Mean": "6.18 | 5.36 | 5.18",
        "Weights: SD": "5.25 | 2.87 | 2.04",
        "Weights: Max.": "20.0 | 10.0 | 8.0",
        f"{spanner}ESS": ess,
        f"{spanner}Fraction": fraction,
    }
    assert page.finding("truncation") == (
        f"Truncating 10% in each tail would change 2 weights and raise the ESS {rise}, but would undo "
        "part of the adjustment."
    )


def test_each_arm_has_its_own_ess():
    # Arm a: 1600/510, 961/213 and 961/187. Arm b: 784/186 until 10 becomes 8, and then 676/150.
    page = Appendix(ROWS, weight="w", group="arm", truncate=[10, 20])
    table = page.table("The weights and the ESS under truncation.")
    assert (table["ESS: a"], table["ESS: b"]) == ("3.1 | 4.5 | 5.1", "4.2 | 4.2 | 4.5")
    assert "raise the ESS in the group “a” from 3.1 to 4.5," in page.finding("truncation")


WITH_AN_OUTCOME = "ESS and estimates when the weights are truncated. The difference is b minus a."


def test_an_outcome_shows_the_arms_ess_once():
    page = Appendix(ROWS.assign(y=ROWS.index), weight="w", group="arm", outcome="y", truncate=[10, 20])
    table = page.table(WITH_AN_OUTCOME)
    assert (table["a: ESS"], table["b: ESS"]) == ("3.1 | 4.5 | 5.1", "4.2 | 4.2 | 4.5")
    assert page.notes(WITH_AN_OUTCOME) == "SE: standard error."
    assert not [title for title in page.table("The weights under truncation.") if "ESS" in title]
    assert "The section on outcomes gives the ESS under each truncation." in page.text


def test_the_ess_of_everyone_stays_where_an_outcome_is_missing():
    # Without its weight of 20, arm a has 400/110, 441/113 and 529/123.
    rows = ROWS.assign(y=ROWS.index.where(ROWS["w"] < 20))
    page = Appendix(rows, weight="w", group="arm", outcome="y", truncate=[10, 20])
    assert page.table(WITH_AN_OUTCOME)["a: ESS"] == "3.6 | 3.9 | 4.3"
    assert page.notes(WITH_AN_OUTCOME).endswith("The ESS is that of the contributors with a value.")
    assert page.table("The weights and the ESS under truncation.")["ESS: a"] == "3.1 | 4.5 | 5.1"
