"""Runs that meet Ctrl-C, a kill, or the limits of their memory."""

import json
import os
import resource
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest
from conftest import ROOT

FIXTURES = Path(__file__).parent / "fixtures"
NORMAL = "parameters { vector[3] x; } model { x ~ std_normal(); }"
CHAINS = ["--chains", 4, "--warmup", 50, "--thin", 1000, "--seed", 1]
ENDLESS = [*CHAINS, "--draws", 10**9]
BUSY = "while (s < 1) for (i in 1:5000) s -= square(sin(s + i));"


@pytest.fixture
def model(tmp_path):
    def write(source):
        (tmp_path / "model.stan").write_text(source)
        return tmp_path / "model.stan"

    return write


def wait_until(condition, run):
    deadline = time.monotonic() + 120
    while not condition():
        assert run.poll() is None and time.monotonic() < deadline
        time.sleep(0.02)


def own_seconds(run):
    """Its processor time, without that of its compilers."""
    fields = Path(f"/proc/{run.pid}/stat").read_text().rsplit(")", 1)[1].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def stop(kilochain, arguments, is_ready, how=signal.SIGINT, **options):
    """Signals only the program itself, and returns its status and what it printed."""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(kilochain.command(*arguments), **pipes, **options) as run:
        try:
            wait_until(lambda: is_ready(run), run)
            run.send_signal(how)
            output, errors = run.communicate(timeout=30)
        finally:
            run.kill()
    return run.returncode, output, errors


def record(fit):
    return json.loads(json.loads((fit / "zarr.json").read_text())["attributes"]["kilochain_fit"])


def has_draws(fit):
    return (fit / "zarr.json").exists() and record(fit)["draws"] > 0


def test_ctrl_c_prints_the_summary_of_the_draws_so_far(kilochain, model):
    arguments = ["sample", model(NORMAL), *ENDLESS, "--json"]
    status, output, _ = stop(kilochain, arguments, lambda run: own_seconds(run) > 0.7)
    summary = json.loads(output)
    assert status == 130 and summary["partial"] and not summary["converged"]
    assert summary["draws"] > 0


def test_ctrl_c_says_why_its_last_checkpoint_failed(kilochain, model, tmp_path):
    fit = tmp_path / "fit.zarr"

    def is_ready_and_out_of_room(run):
        is_ready = has_draws(fit)
        if is_ready:
            time.sleep(0.3)  # For draws that the first checkpoint lacks.
            resource.prlimit(run.pid, resource.RLIMIT_FSIZE, (0, 0))
        return is_ready

    arguments = ["sample", model(NORMAL), *ENDLESS, "--output", fit]
    status, _, errors = stop(kilochain, arguments, is_ready_and_out_of_room)
    assert status == 130 and "File too large" in errors and "--resume" in errors


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_run_is_partial_and_resumes_to_the_same_draws(kilochain, tmp_path, how):
    """A Gibbs sampler's draws do not depend on how many were asked for at first."""
    fit, dlm = tmp_path / "fit.zarr", ["dlm", ROOT / "models/investment/nile.csv", "--column", 2]
    endless = [*dlm, *ENDLESS, "--output", fit]
    status, _, _ = stop(kilochain, endless, lambda _: has_draws(fit), how)
    assert status == (130 if how == signal.SIGINT else -how)
    partial = kilochain.json("summary", fit)
    assert partial["partial"] and "partial" in partial["verdict"]
    assert not (fit / "posterior/zarr.json").exists(), "other programs would take it for whole"
    assert "is partial" in kilochain.run("export", fit, "--output", tmp_path / "draws").stderr
    exported = kilochain.json("summary", tmp_path / "draws")
    assert exported["partial"] and not exported["converged"]
    shutil.rmtree(tmp_path / "draws")
    assert "--resume" in kilochain.error(*dlm, "--output", fit)

    draws = ["--draws", 1000 * (partial["draws"] + 2)]
    resumed = kilochain.json(*dlm, "--output", fit, "--resume", *draws, "--threads", 1)
    assert not resumed["partial"] and resumed["draws"] == partial["draws"] + 2
    assert resumed["variables"] == kilochain.json(*dlm, *CHAINS, *draws)["variables"]
    assert resumed["variables"] == kilochain.json("summary", fit)["variables"]
    assert [path.name for path in tmp_path.iterdir()] == ["fit.zarr"]


@pytest.mark.parametrize(
    "source",
    [
        "transformed data { real s = 0; while (s < 1) s -= 1; }" + NORMAL,
        "parameters { real x; } model { while (1) target += -square(x); }",
        NORMAL + f"generated quantities {{ real s = -square(x[1]); {BUSY} }}",
    ],
    ids=["transformed data", "model", "generated quantities"],
)
def test_ctrl_c_stops_a_program_that_loops_forever(kilochain, model, source):
    arguments = ["sample", model(source), "--device", "cpu"]
    status, _, errors = stop(kilochain, arguments, lambda run: own_seconds(run) > 0.7)
    assert status == 130 and "interrupted" in errors


def test_ctrl_c_leaves_a_step_that_cannot_be_cut_short(kilochain):
    """Here that is reading a pipe of blank rows, which never ends."""
    with subprocess.Popen(["yes", ""], stdout=subprocess.PIPE) as rows:
        arguments = ["mixture", "/dev/stdin"]
        status, _, errors = stop(
            kilochain, arguments, lambda run: own_seconds(run) > 0.05, stdin=rows.stdout
        )
    assert status == 130 and "interrupted" in errors


def test_ctrl_c_stops_the_compiler_and_its_children(kilochain, model, tmp_path):
    compiler, started = tmp_path / "cc", tmp_path / "started"
    compiler.write_text(f"#!/bin/sh\nsleep 100 &\necho $! >>{started}\nwait\n")
    compiler.chmod(0o755)
    status, _, _ = stop(
        kilochain,
        ["sample", model(NORMAL), "--device", "cpu"],
        lambda _: started.exists() and len(started.read_text().split()) == 2,
        env=os.environ | {"KILOCHAIN_CC": str(compiler)},
    )
    assert status == 130
    for child in started.read_text().split():
        ended = subprocess.run(
            ["timeout", "10", "tail", f"--pid={child}", "-s0.05", "-f", os.devnull]
        )
        assert ended.returncode == 0 or ") Z" in Path(f"/proc/{child}/stat").read_text()


def test_a_killed_compilation_is_cleared_away_by_the_next(kilochain, model, tmp_path, monkeypatch):
    """The compiler is named by a relative path, too."""
    temporary, compiler = tmp_path / "tmp", tmp_path / "cc"
    (temporary / "kilochain-master").mkdir(parents=True)
    for name, value in {"TMPDIR": temporary, "KILOCHAIN_CACHE": os.devnull}.items():
        monkeypatch.setenv(name, str(value))
    monkeypatch.setenv("KILOCHAIN_CC", "./cc")
    sample = ["sample", model(NORMAL), "--device", "cpu"]
    compiler.write_text('#!/bin/sh\ntouch "$TMPDIR/half.o"\nkill -9 $PPID\n')
    compiler.chmod(0o755)
    kilochain.run(*sample, cwd=tmp_path, status=-signal.SIGKILL)
    assert list(temporary.glob("*/half.o"))
    monkeypatch.setenv("KILOCHAIN_CC", "false")
    assert "cannot build" in kilochain.error(*sample, cwd=tmp_path)
    assert [path.name for path in temporary.iterdir() if any(path.iterdir())] == []
    assert (temporary / "kilochain-master").exists()


def peak_megabytes(kilochain, *arguments):
    run = subprocess.Popen(kilochain.command(*arguments), stdout=subprocess.DEVNULL)
    peak = 0
    while run.poll() is None:  # Its own, since the system's figure counts its parent and compilers.
        for line in Path(f"/proc/{run.pid}/status").read_text().splitlines():
            peak = int(line.split()[1]) if line.startswith("VmHWM") else peak
        time.sleep(0.002)
    assert run.returncode == 0
    return peak / 1000


def test_memory_does_not_grow_with_warm_up(kilochain, model, tmp_path):
    """The longer one's further iterations would take 58 MB if they were kept."""
    source = model(NORMAL.replace("[3]", "[50]"))
    options = ["--chains", 16, "--draws", 10, "--device", "cpu", "--overwrite"]
    sample = ["sample", source, *options, "--output", tmp_path / "fit.zarr", "--warmup"]
    assert peak_megabytes(kilochain, *sample, 10000) < peak_megabytes(kilochain, *sample, 1000) + 5


def test_a_fit_larger_than_the_budget_stays_within_it(kilochain, model, tmp_path):
    source = model(NORMAL + "generated quantities { vector[1000] y = rep_vector(x[1], 1000); }")
    fit, budget = tmp_path / "fit.zarr", ["--memory", "10M", "--device", "cpu"]
    sample = ["sample", source, "--chains", 16, *budget]
    assert "need 64.6 MB of memory" in kilochain.error(*sample)
    bare = peak_megabytes(kilochain, *sample, "--keep", "x")
    assert peak_megabytes(kilochain, *sample, "--output", fit) < bare + 15
    assert peak_megabytes(kilochain, "summary", fit, *budget) < bare + 15


def test_ulimit_is_a_budget(kilochain, model):
    sample = kilochain.command("sample", model(NORMAL), "--draws", 10**6, "--device", "cpu")
    limited = ["sh", "-c", 'ulimit -v 1000000; exec "$@"', "sh", *sample]
    if b"libasan" in Path(kilochain.program).read_bytes():
        pytest.skip("AddressSanitizer maps more than any limit")
    done = subprocess.run(limited, capture_output=True, text=True, timeout=100)
    assert done.returncode == 1 and "--output" in done.stderr


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("sample", [FIXTURES / "checkpoint1/model.stan"]),
        ("mixture", ["models/galaxies/galaxies.csv", "--truncation", 3, "--grid", "10,35,4"]),
        ("dlm", ["models/investment/nile.csv", "--column", 2, "--trend", 1]),
    ],
)
def test_checkpoints_of_version_1_still_resume(kilochain, tmp_path, monkeypatch, name, arguments):
    """The fixtures are from these commands, with --chains 2 --warmup 100 --draws 6 --seed 1."""
    monkeypatch.setenv("KILOCHAIN_CPU", "baseline")
    shutil.unpack_archive(FIXTURES / f"checkpoint1/{name}.tar.gz", tmp_path)
    fit = tmp_path / "fit.zarr"
    command = [name, *arguments, "--draws", 2000, "--device", "cpu"]
    resumed = kilochain.json(*command, "--output", fit, "--resume")
    fresh = kilochain.json(*command, "--chains", 2, "--seed", 2)
    assert (resumed["draws"], resumed["warmup"], resumed["seed"]) == (2000, 100, 1)
    row, other = resumed["variables"][1], fresh["variables"][1]
    assert abs(row["mean"] - other["mean"]) < 5 * (row["mcse_mean"] + other["mcse_mean"])
