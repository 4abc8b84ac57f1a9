"""Several sets of analysis weights: rivals, the factors of a product, and imputations."""

import pandas as pd
from reporting.pages import COHORT, FOLLOW_UP, REPEATS, Appendix, near, visits

# Capped at 2, the pooled ESS is 144/20, 121/19 and 81/17.
RIVALS = COHORT.assign(capped=COHORT["w"].clip(upper=2))
rivals = Appendix(RIVALS, weight=["w", "capped"], id="id", time="month", group="arm")
# Month 0 has 1, 1, 1, k and month 6 another 1. For k = 8, 5, 2: 121/67, 64/28, 25/7; 144/68, 81/29, 36/8.
IMPUTED = pd.concat(
    visits([("a", 1, 1), ("a", k, k), ("a", None, 1), ("a", 1, 1), ("a", 1, 1)]).assign(imputation=number)
    for number, k in REPEATS.items()
)
imputed = Appendix(IMPUTED, set="imputation", **FOLLOW_UP)

AT_ONE_TIME = "ESS of all contributors with each set of weights."
OVER_TIME = f"{AT_ONE_TIME} The median fraction, the mean and the maximum are taken over all times."
MEDIANS = (
    "Contributors (nt), effective sample size (ESS) and ESS fraction (ESS/nt) by month: medians of 7 "
    "weight sets."
)
LOWEST = "Where the fraction is lowest"


def test_rivals_over_time():
    assert rivals.table(OVER_TIME) == {
        "Weights": "w | capped",
        f"{LOWEST}: month": "6 | 0",
        f"{LOWEST}: ESS": "3.0 | 7.2",
        f"{LOWEST}: Fraction": "0.422 | 0.900",
        "Median fraction": "0.690 | 0.910",
        "Weight: Mean": "2.55 | 1.60",  # 51 and 32 over 20
        "Weight: Max.": "12.0 | 2.0",
    }
    sentence = "The lowest ESS fraction over time is 0.42 with “w” and 0.90 with “capped”."
    assert rivals.finding("sets-compared") == sentence
    assert "Except where sets are compared, the findings are for “w”." in rivals.text
    assert rivals.finding("ess-lowest").startswith(
        "With “w”, the ESS of all groups together goes from 5.6 of 8"
    )


def test_figure_of_rivals():
    panels = rivals.figure("ESS fraction by month for each set of weights.")
    assert {title: panel.y for title, panel in panels.items()} == near({
        "All": {"w": [0.696, 0.422, 0.690], "capped": [0.9, 121 / 133, 81 / 85]},
        "drug": {"w": [0.853, 0.503, 0.8], "capped": [64 / 70, 25 / 27, 1]},
        "placebo": {"w": [0.605, 0.817, 0.926], "capped": [16 / 18, 0.9, 25 / 27]},
    })  # fmt: skip


def test_rivals_among_clones_are_drawn_by_arm_alone():
    clones = pd.concat(RIVALS.assign(arm=arm) for arm in ("early", "late"))
    page = Appendix(clones, weight=["w", "capped"], id=["id", "arm"], person="id", time="month", group="arm")
    assert list(page.figure("ESS fraction by month for each set of weights.")) == ["early", "late"]
    assert "a person counts once for each of their clones." in page.notes(OVER_TIME)


def test_rivals_at_one_time():
    rows = pd.concat([pd.DataFrame({"arm": ["drug"], "w": 0, "capped": 0}), RIVALS[RIVALS["month"] == 0]])
    page = Appendix(rows.sort_values("arm", ascending=False), weight=["w", "capped"], group="arm")
    assert page.table(AT_ONE_TIME) == {
        "Weights": "w | capped",
        "n": "8 | 8",
        "ESS": "5.6 | 7.2",
        "Fraction": "0.696 | 0.900",
        "ESS by group: drug": "4.3 | 4.6",
        "ESS by group: placebo": "1.8 | 2.7",
        "Weight: Mean": "2.00 | 1.50",
        "Weight: Max.": "5.00 | 2.00",
    }
    assert page.finding("sets-compared") == "The ESS is 5.6 with “w” and 7.2 with “capped”."


def test_factors():
    # Fractions by month: treat 25/33 and 16/18, censor 25/27 and 36/54, their product 49/51 and 100/198.
    rows = {"month": [0, 0, 0, 6, 6, 6], "treat": [1, 1, 3, 1, 2, 1], "censor": [2, 2, 1, 1, 4, 1]}
    page = Appendix(rows, weight="treat", multiply_by="censor", time="month")
    assert page.table(OVER_TIME) == {
        "Weights": "treat × censor | treat (factor) | censor (factor)",
        f"{LOWEST}: month": "6 | 0 | 6",
        f"{LOWEST}: ESS": "1.5 | 2.3 | 2.0",
        f"{LOWEST}: Fraction": "0.505 | 0.758 | 0.667",
        "Median fraction": "0.733 | 0.823 | 0.796",
        "Weight: Mean": "2.83 | 1.50 | 1.83",
        "Weight: Max.": "8.00 | 3.00 | 4.00",
    }
    assert page.finding("factor-cost") == (
        "Of the weight’s factors, “censor” costs most: by itself it has an ESS fraction of 0.67 at month 6, "
        "against 0.89 for “treat” and 0.51 for the product."
    )


def test_tables_of_imputations():
    assert imputed.table(MEDIANS) == {
        "month": "0 | 6",
        "nt": "4 | 5",
        "ESS": "2.3 | 2.8",
        "Fraction": "0.571 | 0.559",
        "ESS range": "1.8–3.6 | 2.1–4.5",
    }
    table = imputed.table(OVER_TIME)
    assert table["Weights"] == "imputation 4 | imputation 3 | imputation 5"
    assert table[f"{LOWEST}: Fraction"] == "0.424 | 0.559 | 0.893"
    assert imputed.table("Distribution of the weights by month, for imputation 3.")["Max."] == "5.00 | 5.00"


def test_figure_of_imputations():
    panels = imputed.figure(f"{MEDIANS} Bands run from the lowest to the highest.")
    assert panels["ESS"].y == near({"": [64 / 28, 81 / 29]})
    assert panels["ESS"].ranges == near({"": [[[121 / 67, 144 / 68], [25 / 7, 4.5]]]})
    assert panels["ESS fraction"].ranges == near({"": [[[0.451, 0.424], [0.893, 0.9]]]})


def test_sentences_on_imputations():
    assert imputed.finding("ess-range") == (
        "Across 7 weight sets, the lowest ESS fraction over time is 0.42 to 0.89 (median 0.56)."
    )
    assert "the findings are for imputation 3, which lies in the middle of the range." in imputed.text
    assert Appendix(IMPUTED[IMPUTED["month"] == 0], weight="w", set="imputation").finding("ess-range") == (
        "Across 7 weight sets, the ESS is 1.8 to 3.6 (median 2.3), a fraction of 0.45 to 0.89 (median 0.57)."
    )


def test_the_medians_are_not_those_of_the_set_in_focus():
    # With equal weights in imputation 3 at month 0, the median there is 49/19, for k = 4.
    own = (IMPUTED["imputation"] == 3) & (IMPUTED["month"] == 0) & (IMPUTED["id"] == 2)
    rows = IMPUTED.assign(w=IMPUTED["w"].mask(own, 1))
    page = Appendix(rows, set="imputation", **FOLLOW_UP)
    assert page.table(MEDIANS)["ESS"] == "2.6 | 2.8"
    table = page.table(
        "Weights that lower the ESS most, with each contributor listed once, for imputation 3."
    )
    assert (table["month"], table["Weight"]) == ("6", "5.00")
