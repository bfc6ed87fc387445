"""Several ranks under the real mpirun, on this machine."""

import json
import os
import random
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from conftest import ROOT
from installing import install

pytestmark = pytest.mark.skipif(not shutil.which("mpirun"), reason="there is no mpirun")

# What Open MPI needs to run in a container. MPICH needs nothing.
MPIRUN = ["env", "OMPI_ALLOW_RUN_AS_ROOT=1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1"]
MPIRUN += ["OMPI_MCA_rmaps_base_oversubscribe=1"]
MPIRUN += ["PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe", "mpirun"]

BASEBALL = ROOT / "models/baseball"
FUNNEL = ["sample", BASEBALL / "partially_pooled.stan", "--data", BASEBALL / "baseball.csv"]
GALAXIES = ["mixture", ROOT / "models/galaxies/galaxies.csv", "--truncation", 8]
NILE = ["dlm", ROOT / "models/investment/nile.csv", "--column", 2]
UNEVEN = ["--chains", 37, "--seed", 1]  # Of 2, 4, 8 or 32 lanes, the last tile is never full.
SHORT = ["--warmup", 40, "--draws", 30]

# Half of the chains start in a mode that holds no mass.
TWO_MODES = """parameters { vector[2] x; }
model {
  target += log_sum_exp(-square(x[1] + 20) / 2, -100 - square(x[1] - 20) / 2);
  x[2] ~ std_normal();
}"""
REGRESSION = """data { matrix[300, 10] x; array[300] int y; }
parameters { vector[10] b; }
model { b ~ std_normal(); y ~ bernoulli_logit(x * b); }"""


def job(program, arguments, ranks):
    """mpirun's command line. `ranks` is a count, or for each rank the words before the program."""
    prefixes = [[]] * ranks if isinstance(ranks, int) else ranks
    parts = [[":", "-n", "1", *prefix, *program.command(*arguments)] for prefix in prefixes]
    return MPIRUN + [word for part in parts for word in part][1:]


def finish(command):
    return subprocess.run(command, capture_output=True, text=True, timeout=120)


def refusal(command):
    done = finish(command)
    assert done.returncode != 0 and done.stdout == ""
    assert done.stderr.count("kilochain: ") == 1, done.stderr
    return done.stderr


def record(fit):
    """A stored run, with the checksum of each variable's draws, and without its times."""
    run = json.loads(json.loads((fit / "zarr.json").read_text())["attributes"]["kilochain_fit"])
    return {key: value for key, value in run.items() if not key.endswith("seconds")}


@pytest.fixture
def same_as_alone(tmp_path):
    """Checks that each count of ranks stores and prints what one process does; returns its run."""

    def check(program, arguments, counts=(2, 3)):
        fit = tmp_path / "fit.zarr"
        arguments = [*arguments, "--output", fit, "--overwrite"]
        summary, run = program.json(*arguments), record(fit)
        for ranks in counts:
            shutil.rmtree(fit)
            done = finish(job(program, [*arguments, "--json"], ranks))
            assert done.returncode == 0, done.stderr
            assert json.loads(done.stdout)["variables"] == summary["variables"]
            assert record(fit) == run
        return run

    return check


@pytest.fixture
def cpu(kilochain):
    if kilochain.on_cuda:
        pytest.skip("the chains are counted for a CPU's tiles")
    return kilochain


def write_columns(path, columns, rows):
    noise = random.Random(1)
    lines = [",".join(f"y{c}" for c in range(columns))]
    for _ in range(rows):
        lines.append(",".join(str(noise.gauss(c, 1)) for c in range(columns)))
    path.write_text("\n".join(lines))
    return path


def test_a_funnel_is_drawn_again(cpu, same_as_alone):
    run = same_as_alone(cpu, [*FUNNEL, *UNEVEN, "--draws", 100], counts=(1, 2, 3))
    assert run["adapt_delta"] == 0.99


def test_strays_restart_and_a_target_is_pursued(cpu, same_as_alone, tmp_path):
    """So many chains have siblings to join, and only some of them are pooled."""
    (tmp_path / "model.stan").write_text(TWO_MODES)
    sample = ["sample", tmp_path / "model.stan", "--chains", 320, "--seed", 1, "--init", 10]
    run = same_as_alone(cpu, [*sample, "--draws", 40, "--thin", 2, "--target-ess", 10000], [3])
    assert run["restarts"] > 0 and run["draws"] > 20


def test_the_default_chains_are_those_of_one_process(cpu, same_as_alone):
    same_as_alone(cpu, [*FUNNEL, *SHORT, "--seed", 1], counts=[2])


def test_short_launches_and_a_streamed_fit(cpu, same_as_alone, monkeypatch):
    monkeypatch.setenv("KILOCHAIN_LAUNCH_STEPS", "7")
    same_as_alone(cpu, [*FUNNEL, *UNEVEN, *SHORT, "--memory", "2M"], counts=[3])
    streamed = [*NILE, *UNEVEN, *SHORT, "--states", "--thin", 3, "--memory", "1M"]
    same_as_alone(cpu, streamed, counts=[3])


def test_matrix_products(cpu, same_as_alone, tmp_path, monkeypatch):
    monkeypatch.setenv("KILOCHAIN_PRODUCTS", "cached")
    noise = random.Random(1)
    x = [[noise.gauss(0, 1) for _ in range(10)] for _ in range(300)]
    y = [int(row[0] > noise.gauss(0, 1)) for row in x]
    (tmp_path / "data.json").write_text(json.dumps({"x": x, "y": y}))
    (tmp_path / "model.stan").write_text(REGRESSION)
    sample = ["sample", tmp_path / "model.stan", "--data", tmp_path / "data.json"]
    same_as_alone(cpu, [*sample, *UNEVEN, *SHORT], counts=[3])


def test_mixtures_of_one_slice_and_of_several(cpu, same_as_alone, tmp_path):
    same_as_alone(cpu, [*GALAXIES, *UNEVEN, "--warmup", 8, "--draws", 4])
    large = ["mixture", write_columns(tmp_path / "y.csv", 1, 1100), "--keep", "mu"]
    same_as_alone(
        cpu, [*large, "--truncation", 4, *UNEVEN, "--warmup", 8, "--draws", 4], counts=[3]
    )


@pytest.mark.parametrize("chains", [2, 37])
def test_a_dlm_shares_its_series_and_their_chains(cpu, same_as_alone, tmp_path, chains):
    dlm = ["dlm", write_columns(tmp_path / "y.csv", 7, 30), "--all-columns", "--states"]
    same_as_alone(cpu, [*dlm, "--horizon", 2, "--chains", chains, "--seed", 1, *SHORT])


@pytest.mark.parametrize("command", [FUNNEL, NILE], ids=["sample", "dlm"])
def test_ranks_beyond_the_tiles_are_named_as_idle(cpu, command):
    arguments = [*command, "--chains", 2, "--seed", 1, *SHORT]
    done = finish(job(cpu, [*arguments, "--json"], 3))
    assert json.loads(done.stdout)["variables"] == cpu.json(*arguments)["variables"]
    assert "Only 1 of the 3 ranks" in done.stdout + done.stderr


@pytest.mark.parametrize("command", ["sample", "dlm"])
def test_two_gpus(on_cuda, same_as_alone, tmp_path, monkeypatch, command):
    monkeypatch.setenv("KILOCHAIN_STAND_IN_NVRTC", "0")
    (tmp_path / "model.stan").write_text("parameters { real x; } model { x ~ std_normal(); }")
    source = tmp_path / "model.stan"
    source = source if command == "sample" else write_columns(tmp_path / "y.csv", 1, 8)
    same_as_alone(on_cuda, [command, source, *UNEVEN, "--warmup", 8, "--draws", 4], counts=[2])


def test_other_ranks_need_no_compiler_and_no_cache(cpu):
    bare = ["env", "KILOCHAIN_CC=false", f"KILOCHAIN_CACHE={os.devnull}"]
    assert finish(job(cpu, [*FUNNEL, *UNEVEN, *SHORT], [[], bare])).returncode == 0


def stop(program, arguments, fit, how, victims, frozen=None):
    """Signals these of two ranks once the fit has draws, and returns how mpirun ended."""
    files = [fit.with_name(f"pid{rank}") for rank in range(2)]
    ranks = [["sh", "-c", 'echo $$ >"$0"; exec "$@"', str(file)] for file in files]
    command = job(program, [*arguments, "--output", fit], ranks)
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as run:
        try:
            deadline = time.monotonic() + 120
            while not ((fit / "zarr.json").exists() and record(fit)["draws"] > 0):
                assert run.poll() is None and time.monotonic() < deadline
                time.sleep(0.02)
            if frozen is not None:
                os.kill(int(files[frozen].read_text()), signal.SIGSTOP)
                time.sleep(0.3)  # Until rank 0 is waiting for it.
            for rank in victims:
                os.kill(int(files[rank].read_text()), how)
            return run.wait(timeout=60)
        finally:
            run.terminate()


@pytest.mark.parametrize(
    ("command", "how", "victims"),
    [
        ([*FUNNEL, "--adapt-delta", 0.9], signal.SIGTERM, [1, 0]),
        (GALAXIES, signal.SIGINT, [1, 0]),
        (NILE, signal.SIGKILL, [1]),
    ],
    ids=["sample terminated", "mixture interrupted", "dlm loses a rank"],
)
def test_a_stopped_job_resumes_on_other_ranks(cpu, tmp_path, command, how, victims):
    fit, command = tmp_path / "fit.zarr", [*command, *UNEVEN, "--warmup", 40, "--thin", 50]
    status = stop(cpu, [*command, "--draws", 200000], fit, how, victims)
    assert status == 130 or (how == signal.SIGKILL and status != 0)
    assert cpu.json("summary", fit)["partial"]

    draws = ["--draws", 50 * (record(fit)["draws"] + 2)]
    done = finish(job(cpu, [*command, *draws, "--output", fit, "--resume", "--json"], 3))
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout)["variables"] == cpu.json(*command, *draws)["variables"]


def test_ctrl_c_does_not_wait_for_a_rank_that_is_stuck(cpu, tmp_path):
    fit, command = tmp_path / "fit.zarr", [*NILE, *UNEVEN, "--thin", 50, "--draws", 10**7]
    assert stop(cpu, command, fit, signal.SIGINT, [0], frozen=1) != 0
    assert cpu.json("summary", fit)["partial"]


def test_a_rank_that_fails_is_named(on_cuda):
    ranks = [[], ["env", "KILOCHAIN_STAND_IN_MACHINE=no-card", "CUDA_VISIBLE_DEVICES="]]
    message = refusal(job(on_cuda, [*NILE, *UNEVEN], ranks))
    assert "rank 1, on " in message and "sees no GPU" in message


def test_unlike_devices_are_refused(cpu):
    if "baseline" in cpu.run("devices").stdout:
        pytest.skip("this processor has one instruction set")
    ranks = [[], ["env", "KILOCHAIN_CPU=baseline"]]
    assert "rank 1 has CPU (baseline)" in refusal(job(cpu, [*NILE, *UNEVEN], ranks))


def test_bad_input_and_other_commands_are_told_once(kilochain):
    assert "absent.stan" in refusal(job(kilochain, ["sample", "absent.stan"], 2))
    assert finish(job(kilochain, ["--version"], 2)).stdout.count("kilochain") == 1


def test_unlike_jobs_are_refused_unless_they_are_independent(kilochain, monkeypatch):
    command = job(kilochain, ["--version"], [[], ["env", "-C", "/"]])
    assert "KILOCHAIN_INDEPENDENT=1" in refusal(command)
    assert "different arguments" in refusal([*job(kilochain, ["devices"], 2), "--json"])
    monkeypatch.setenv("KILOCHAIN_INDEPENDENT", "1")
    assert finish(command).stdout.count("kilochain") == 2


def test_a_python_script_goes_on_in_one_rank(cpu, tmp_path):
    pytest.importorskip("pandas")
    install(tmp_path, "--component", "python")
    script = tmp_path / "script.py"
    script.write_text(
        "import kilochain\n"
        "kilochain.join_ranks()\n"
        "for _ in range(2):\n"
        "    fit = kilochain.dlm([1, 3, 2, 5, 4, 7, 5], chains=37, seed=1, iter_sampling=20)\n"
        "    print(fit.summary().to_json(double_precision=15))\n"
    )
    alone = finish([sys.executable, script])
    shared = finish([*MPIRUN, "-n", "2", sys.executable, script])
    assert shared.returncode == 0, shared.stderr
    assert shared.stdout == alone.stdout != ""


def test_a_build_without_mpi_does_not_run_copies(kilochain, tmp_path):
    for library in Path(kilochain.program).parent.glob("libkilochain.so*"):
        shutil.copy(library, tmp_path)
    ranks = [["env", f"LD_LIBRARY_PATH={tmp_path}"]] * 2
    assert "libmpich-dev" in refusal(job(kilochain, ["--version"], ranks))


def test_a_launcher_that_mpi_does_not_know_is_refused(kilochain):
    tasks = ["env", "SLURM_PROCID=0", "SLURM_NTASKS=2"]
    assert finish([*tasks, kilochain.program, "--version"]).returncode == 0, "a batch script"
    assert "--mpi" in refusal([*tasks, "SLURM_STEP_NUM_TASKS=2", kilochain.program, "--version"])
