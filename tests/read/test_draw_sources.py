"""PsN's SIR results and ArviZ's objects. The weights 2, 4, 6 and 8 have an ESS of 10/3."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from reporting.pages import Appendix

import essreport as er

HEADER = '"sample.id","model","ofv","likelihood_ratio","relPDF","importance_ratio","resamples"\n'
HEADER += "0,input,687.76,,,,\n"
SAMPLES = "1,1,691,1,0.5,2,1\n2,1,692,2,0.5,4,1\n3,1,693,3,0.5,6,1\n4,1,694,4,0.5,8,1\n"


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"kind": "importance", "weight": "importance_ratio"},
        {"kind": "importance", "weight": "likelihood_ratio", "divide_by": "relPDF"},
    ],
)
@pytest.mark.parametrize("header", [HEADER, HEADER.replace('"', " ").title()])
def test_sir_results_as_they_are(saved, options, header):
    path = saved(header + SAMPLES)
    for source in (path, pd.read_csv(path)):
        d = er.diagnose(source, **options)
        assert d.individuals.loc[0, ["draws", "ess"]].tolist() == pytest.approx([4, 10 / 3])
        assert d.likelihood["minus2_log_likelihood"].isna().all()


def test_the_appendix_of_sir_results(saved, tmp_path):
    page = Appendix(saved(HEADER + SAMPLES))
    assert page.text.startswith(
        "4 draws were resampled from weights whose effective sample size is only 3.3."
    )
    assert page.finding("next-step").endswith("an ESS of 4 would take about 5 draws.")  # 4 / (10/12) is 4.8.
    assert "individual" not in page.text and "log L" not in page.text and "Dosne AG" in page.text
    er.diagnose(saved(HEADER + SAMPLES)).save(tmp_path / "r.json")
    assert er.load(tmp_path / "r.json").study.description.resamples == 4


def test_repeated_and_failed_samples(saved):
    twice = "".join(line * 2 for line in SAMPLES.splitlines(keepends=True))
    page = Appendix(saved(HEADER + twice + "5,1,,,0.5,,0\n"))
    assert "(ESS) is 3.3 of 4 draws" in page.text and page.finding("resampling").startswith("8 draws")
    assert "counted once. Left out for having no importance ratio: 1 sample." in page.text


@pytest.mark.parametrize(
    ("samples", "options", "words"),
    [
        (SAMPLES, {"raw": True}, "no likelihood"),
        ("", {}, "No sample"),
        (SAMPLES.replace(",6,", ",-6,"), {}, "row 5"),
    ],
)
def test_refused_sir_results(saved, samples, options, words):
    with pytest.raises(er.EssReportError, match=words):
        er.diagnose(saved(HEADER + samples), **options)


RATIOS = np.array([[[2, 1], [4, 1]], [[6, 1], [8, 1]]])
POINTWISE = xr.Dataset({"y": (("chain", "draw", "school"), -np.log(RATIOS))}, {"school": ["a", "b"]})


class InferenceData:
    """ArviZ's class before version 1 has each group as an attribute."""

    log_likelihood = POINTWISE


def tree(**groups):
    return xr.DataTree.from_dict(groups)


@pytest.mark.parametrize(
    "data",
    [tree(log_likelihood=POINTWISE), tree(log_likelihood=POINTWISE)["log_likelihood"], InferenceData()],
)
def test_leave_one_out_ratios(data):
    d = er.diagnose(data)
    assert dict(zip(d.individuals["id"], d.individuals["ess"])) == pytest.approx({"a": 10 / 3, "b": 4})
    assert d.individuals["log_likelihood"].isna().all() and "log L" not in Appendix(data).text


def test_one_of_several_variables():
    data = tree(log_likelihood=POINTWISE.assign(z=0 * POINTWISE["y"]))
    assert er.diagnose(data, weight="z").individuals["ess"].tolist() == [4, 4]
    with pytest.raises(er.EssReportError, match="'y', 'z'"):
        er.diagnose(data)
    with pytest.raises(er.EssReportError, match="no likelihood"):
        er.diagnose(data, weight="y", raw=True)
    with pytest.raises(er.EssReportError, match="no group 'log_likelihood'"):
        er.diagnose(tree(posterior=POINTWISE))
