"""Dask, on a real cluster of two worker processes on loopback."""

import os
import signal
import subprocess
import sys
from dataclasses import replace

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster
from studies import COLUMNS, assert_same_tables, cohort, draws, dying, long_draws

import essreport as er
from essreport.support import progress

pytestmark = pytest.mark.xdist_group("cluster")
DRAWS = {"kind": "importance", "weight": "w", "id": "id", "log": True}


@pytest.fixture(scope="module")
def client():
    options = {
        "n_workers": 2,
        "threads_per_worker": 1,
        "host": "127.0.0.1",
        "dashboard_address": "127.0.0.1:0",
    }
    with LocalCluster(**options) as cluster, Client(cluster) as client:
        yield client


def shuffled(table):
    return table.sample(frac=1, random_state=1, ignore_index=True)


def awkward_cohort():
    table = shuffled(cohort(people=300, visits=8)).assign(run=lambda t: t["age"] % 2, c=1e300)
    table.loc[::17, "w"], table.loc[::23, "w"], table.loc[::29, "arm"] = 0, np.nan, None
    table.loc[::46, "visit"] = np.nan
    return table


def wide(table):
    return table.pivot(index=["id", "arm", "age"], columns="visit", values="w").add_prefix("w").reset_index()


STUDIES = {
    "plain": (awkward_cohort(), {}),
    "no id": (awkward_cohort(), {"id": None}),
    "no time": (cohort(visits=1), {"time": None}),
    "clones": (awkward_cohort(), {"id": ["id", "run"], "person": "id"}),
    "integer ids": (cohort().assign(id=lambda t: -t["id"].str[6:].astype(int) * 10**9, w=1), {}),
    "sets": (awkward_cohort(), {"set": "run", "group": None}),
    "beyond float64": (awkward_cohort(), {"multiply_by": ["c", "c"]}),
    "outcomes": (
        awkward_cohort().assign(site=lambda t: t["age"] // 4),
        {"strata": "run", "cluster": "site", "outcome": "age"},
    ),
    "replicates": (
        cohort().assign(r1=lambda t: t["w"] * (t["age"] % 3), r2=lambda t: t["w"]),
        {"replicates": "r{r}", "replicate_scale": "brr", "outcome": "age"},
    ),
    "events": (dying(cohort()), {"event": "died", "covariates": "age"}),
    "events of people": (dying(cohort()), {"event": "died", "person": "age", "subset": "arm=treated"}),
    "cumulate": (awkward_cohort(), {"cumulate": True, "set": "run"}),
    "covariates": (
        awkward_cohort().assign(sex=lambda t: t["run"].map({0: "F", 1: "M"})),
        {"covariates": ["age", "sex"]},
    ),
    "intervals": (
        cohort().assign(stop=lambda t: t["visit"] + 1),
        {"time": None, "start": "visit", "stop": "stop", "at": [0.5, 1, 4]},
    ),
    "wide": (wide(cohort()), {"weight": "w{time}", "time": None, "id": None, "cumulate": True}),
    "draws": (shuffled(long_draws(draws(individuals=40))), DRAWS | {"time": None, "group": None}),
    "wide draws": (wide(cohort()), DRAWS | {"weight": "w{draw}", "time": None, "group": None, "id": None}),
}


@pytest.mark.parametrize("name", STUDIES)
def test_every_option_gives_the_same_numbers_everywhere(client, small_pieces, tmp_path, name):
    table, options = STUDIES[name]
    options = COLUMNS | options
    table.to_parquet(tmp_path / "study.parquet", row_group_size=200)
    here = er.diagnose(table, **options)
    small_pieces(200)
    for data in (tmp_path / "study.parquet", dd.from_pandas(table, npartitions=4)):
        there = er.diagnose(data, **options)
        assert_same_tables(here, there)
        assert (here.messages, here.study) == (there.messages, replace(there.study, inputs=()))


@pytest.mark.parametrize(
    ("table", "options"), [(awkward_cohort(), COLUMNS), (shuffled(long_draws(draws())), DRAWS)]
)
def test_a_worker_is_killed_midway(client, table, options):
    client.wait_for_workers(2)
    killed = []

    def kill_the_fullest(stage, done, total):
        if stage == "Analysing" and not killed:
            held = client.has_what()
            victim = max(held, key=lambda worker: len(held[worker]))
            killed.append(len(held[victim]))
            os.kill(client.run(os.getpid)[victim], signal.SIGKILL)

    with progress.listening(kill_the_fullest):
        there = er.diagnose(dd.from_pandas(table, npartitions=4), **options)
    assert killed[0] > 0
    assert_same_tables(er.diagnose(table, **options), there)


def test_no_task_sees_all_rows(client, small_pieces):
    from essreport.api import _open
    from essreport.options import AnalysisOptions
    from essreport.rows.loading import load_weights

    small_pieces()
    table, options = cohort(visits=12), AnalysisOptions.parse(COLUMNS)
    with (
        _open(dd.from_pandas(table, npartitions=3), options) as source,
        load_weights(source, options) as loaded,
    ):
        seen = loaded.sets[0].map_visits(
            lambda own: [len(one.rows["unit"]) for one in (own, *own.neighbours)]
        )
    assert sum(own for own, *_ in seen) == len(table)
    assert max(map(sum, seen)) < len(table) / 2


def test_the_command_line_reads_a_partitioned_dataset(client, tmp_path):
    client.wait_for_workers(2)
    cohort().to_parquet(tmp_path / "study", partition_cols=["arm"], row_group_size=100)
    command = [
        sys.executable,
        "-m",
        "essreport",
        "report",
        "study",
        *(f"--{k}={v}" for k, v in COLUMNS.items()),
    ]
    subprocess.run([*command, "-o", "here.json"], cwd=tmp_path, check=True)
    subprocess.run(
        [*command, "-o", "there.json", "--scheduler", client.scheduler.address], cwd=tmp_path, check=True
    )
    assert (tmp_path / "here.json").read_bytes() == (tmp_path / "there.json").read_bytes()


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"w": -1.0}, "negative weight .first: row 41"),
        ({"visit": np.nan}, "row 41 has a weight but no time"),
        ({}, "row 1 and row 41"),
    ],
)
def test_faults_are_placed_in_the_whole_table(client, change, words):
    table = cohort()[:40].astype({"visit": float})
    table = pd.concat([table, table[:1].assign(**change)], ignore_index=True)
    with pytest.raises(er.EssReportError, match=words):
        er.diagnose(dd.from_pandas(table, npartitions=3), **COLUMNS)


def test_an_empty_file_is_refused_there_too(client, tmp_path):
    cohort()[:0].to_parquet(tmp_path / "empty.parquet")
    with pytest.raises(er.EssReportError, match="There are no rows in empty"):
        er.diagnose(tmp_path / "empty.parquet", **COLUMNS, scheduler=client.scheduler.address)


def test_a_scheduler_needs_parquet():
    with pytest.raises(er.EssReportError, match="Parquet"):
        er.diagnose(cohort(), **COLUMNS, scheduler="tcp://127.0.0.1:1")
