"""Exports as stansummary, CmdStanR and `posterior` read them, and CmdStan's files beside those."""

import csv
import json
import os
import subprocess
from pathlib import Path

import numpy as np
import pytest
from conftest import ROOT, rows_by_name
from exported import stored_fit

RECORDED = ROOT / "tests/end_to_end/fixtures/cmdstan"
STATISTICS = ["mean", "median", "sd", "mad", "q5", "q95", "rhat", "ess_bulk", "ess_tail"]

# The snippets of docs/formats.md.
CMDSTANR = 'draws <- cmdstanr::read_cmdstan_csv(Sys.glob("draws/*.csv"))$post_warmup_draws'
POSTERIOR = 'draws <- posterior::as_draws_df(read.csv("draws.csv", check.names = FALSE))'


@pytest.fixture(scope="module", params=["nuts", "mixture", "dlm"])
def exported(request, kilochain, tmp_path_factory):
    """A folder with both exports of a fit, and the fit's summary."""
    folder = tmp_path_factory.mktemp("fit")
    path, summary = stored_fit(kilochain, folder, request.param)
    for name in ("draws", "draws.csv"):
        kilochain.run("export", path, "--output", folder / name)
    return folder, summary


def summarise_in_r(folder, snippet):
    show = "cat(jsonlite::toJSON(posterior::summarise_draws(draws), digits = I(17), na = 'null'))"
    command = ["Rscript", "-e", snippet, "-e", show]
    done = subprocess.run(command, cwd=folder, check=True, stdout=subprocess.PIPE)
    return {row["variable"]: row for row in json.loads(done.stdout)}


def stansummary(folder, paths):
    table = folder / "stansummary.txt"
    table.unlink(missing_ok=True)
    program = Path(os.environ["CMDSTAN"], "bin/stansummary")
    subprocess.run([program, "-s", "17", "-c", table, *paths], check=True, stdout=subprocess.PIPE)
    rows = csv.DictReader(line for line in table.read_text().splitlines() if line[0] != "#")
    names = {"mean": "Mean", "sd": "StdDev", "ess_bulk": "ESS_bulk", "rhat": "R_hat"}
    return {row["name"]: {ours: row[its] for ours, its in names.items()} for row in rows}


def assert_same(summary, theirs, statistics):
    assert len(summary["variables"]) > 1
    for name, row in rows_by_name(summary).items():
        # Those tools take a variable for a constant if all of it lies within 1e-16.
        compared = statistics if row["sd"] > 1e-10 else ["mean"]
        ours, expected = ([cells[key] for key in compared] for cells in (row, theirs[name]))
        np.testing.assert_allclose(
            np.array(ours, dtype=float), np.array(expected, dtype=float), rtol=1e-8, err_msg=name
        )


@pytest.mark.parametrize("snippet", [CMDSTANR, POSTERIOR], ids=["cmdstanr", "posterior"])
def test_r_reads_an_export(exported, snippet):
    folder, summary = exported
    assert snippet in (ROOT / "docs/formats.md").read_text()
    assert_same(summary, summarise_in_r(folder, snippet), STATISTICS)


def test_stansummary_reads_an_export(exported):
    folder, summary = exported
    assert_same(summary, stansummary(folder, sorted(folder.glob("draws/*.csv"))), ["mean", "sd"])


@pytest.mark.parametrize("joined", [(), ("--chains", 4)])
def test_stansummary_reads_thousands_of_chains(kilochain, tmp_path, joined):
    path, summary = stored_fit(kilochain, tmp_path, "nuts", "--chains", 2048, "--draws", 20)
    done = kilochain.run("export", path, "--output", tmp_path / "draws", *joined)
    assert ("2,048 files" in done.stderr) == (not joined)
    assert_same(summary, stansummary(tmp_path, tmp_path.glob("draws/*.csv")), ["mean", "sd"])


def test_summary_of_cmdstans_files_equals_cmdstanrs(kilochain, tmp_path):
    model = tmp_path / "model"
    model.with_suffix(".stan").write_text((RECORDED / "model.stan").read_text())
    subprocess.run(["make", "-s", "-C", os.environ["CMDSTAN"], model], check=True)
    (tmp_path / "data.json").write_text('{"N": 3, "y": [0.3, -1.2, 0.8]}')
    (tmp_path / "draws").mkdir()
    settings = "sample num_chains=4 thin=3 save_warmup=1 algorithm=hmc metric=dense_e "
    settings += "random seed=1 data file=data.json output file=draws/output.csv"
    subprocess.run([model, *settings.split()], cwd=tmp_path, check=True, capture_output=True)
    summary = kilochain.json(
        "summary", tmp_path / "draws", "--variables", "lp__,mu,sigma,m,log_lik"
    )
    assert_same(summary, summarise_in_r(tmp_path, CMDSTANR), STATISTICS)
