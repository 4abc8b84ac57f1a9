"""The likelihood and its Monte Carlo error.

From the lowest ESS per draw up, the mean ratios are 0.5, 0.15, 0.4, 0.6, 0.7, 0.8 and 0.9, with a product of
0.009072. The variances 1/ESS - 1/M are 0.77, 0.2833, 0.1, 0.0333, 0.0214, 0.0125 and 0.0111: 1.2317 in all.
"""

from reporting.pages import DRAWS, SAMPLING, Appendix, draws, hits, pareto

page = Appendix(draws(DRAWS), **SAMPLING)


def test_total():
    caption = "Estimate of −2 log L, where L is the likelihood of all individuals, and its Monte Carlo error."
    # M/ESS - 1 is 15.4, 5.667, 1.5, 0.667, 0.429, 0.25 and 0.111; 16 times their sum is 384.4.
    assert page.table(caption) == {
        "−2 log L": "9.41",
        "Monte Carlo standard error": "2.2",
        "Bias": "1.23",
        "Draws needed": "385",
    }
    assert page.finding("likelihood-error") == (
        "The estimate of −2 log L is 9.41, with a Monte Carlo standard error of 2.2; Individual A, "
        "Individual B and Individual C account for 94% of its variance. The estimate is expected to be "
        "too high by about 1.2."
    )


def test_who_causes_the_error():
    assert page.table("Individuals who add most to the Monte Carlo variance.") == {
        "Individual": " | ".join(f"Individual {letter}" for letter in "ABCDE"),
        "Log-likelihood": "−0.69 | −1.90 | −0.92 | −0.51 | −0.36",
        "Standard error": "0.88 | 0.53 | 0.32 | 0.18 | 0.15",
        "Share of variance (%)": "62.5 | 23.0 | 8.1 | 2.7 | 1.7",
    }


def test_normalized_weights_give_no_likelihood():
    page = Appendix(draws(DRAWS), kind="importance", weight="r", id="id", normalized=True)
    assert page.finding("normalized-weights").endswith("say nothing about the likelihood, which is left out.")
    assert "−2 log L is" not in page.text


def test_the_lowest_ess_per_draw_need_not_add_most():
    page = Appendix(draws({1: hits(4, 40), 2: hits(2, 8)}), **SAMPLING)  # Variances 0.225 and 0.375
    table = page.table("Individuals who add most to the Monte Carlo variance.")
    assert (table["Individual"], table["Share of variance (%)"]) == (
        "Individual B | Individual A",
        "62.5 | 37.5",
    )


def test_page_one_ends_with_the_draws_that_reach_the_target():
    assert page.finding("next-step") == (
        "What to do: take about 385 draws for each individual, in place of 10 to 20, to bring the Monte "
        "Carlo error of −2 log L from 2.2 to 0.5."
    )
    met = Appendix(draws(DRAWS), target_mcse=3, **SAMPLING).finding("next-step")
    assert (
        "no more draws are needed: the −2 log L of 9.41 has a Monte Carlo error of 2.2, and the aim was 3."
        in met
    )


def test_rounding_error_adds_no_draw():
    page = Appendix(draws({1: hits(10)}), target_mcse=0.1, **SAMPLING)  # 4 (2 - 1) / 0.1²
    assert "take about 400 draws, in place of 20," in page.finding("next-step")
    assert "individual" not in page.text


def test_with_a_heavy_tail_the_bias_and_the_draws_are_floors():
    weights = pareto(100)
    excess = 100 * (weights**2).sum() / weights.sum() ** 2 - 1
    page, needed = Appendix(draws({1: weights}), target_mcse=0.1, **SAMPLING), int(400 * excess) + 1
    table = page.table("Estimate of −2 log L, where L is the likelihood, and its Monte Carlo error.")
    assert (table["Bias"], table["Draws needed"]) == (f"≥{excess / 100:.2f}", f"≥{needed:,}")
    assert page.finding("next-step").endswith(f"error of 0.1 would take at least {needed:,} draws.")


def test_failed_draws_stop_the_likelihood_until_a_subset_leaves_them_out():
    rows = draws({1: [*hits(10), float("nan")], 2: hits(5)})
    rows["solved"] = rows["g"].notna().map({True: "yes", False: "no"})
    assert "find out why weights are missing" in Appendix(rows, **SAMPLING).finding("next-step")
    page = Appendix(rows, subset="solved=yes", **SAMPLING)
    assert "−2 log L is 4.16," in page.finding("likelihood-error")  # 2 log 8
    assert (
        "40 draws for 2 individuals. Left out for lying outside the subset (solved=yes): 1 draw." in page.text
    )
    assert "set to zero" not in page.text  # A zero among 21 draws would make it 2 log 8.4.
