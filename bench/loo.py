"""Times PSIS-LOO beside R's `loo` and ArviZ, and CSV in and out: ./dev bench loo

All run on one thread, on the log likelihoods of one fit of a logistic regression. The peers start
with them in memory and are charged only their CPU time. R is the Rscript on the path.
"""

import argparse
import json
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import zarr
from numpy.typing import NDArray

from bench.common.program import PROGRAM, kilochain
from bench.common.tables import print_header, print_row

MODEL = """
data { int N; matrix[N, 5] x; array[N] int y; }
parameters { vector[5] beta; }
model { beta ~ normal(0, 2); y ~ bernoulli_logit(x * beta); }
generated quantities {
  vector[N] log_lik;
  for (n in 1:N) log_lik[n] = bernoulli_logit_lpmf(y[n] | x[n] * beta);
}
"""
REPEATS = 3


def sample(folder: Path, chains: int, draws: int, observations: int) -> str:
    random = np.random.default_rng(1)
    x = random.standard_normal((observations, 5))
    y = random.logistic(size=observations) < x @ [1, -0.5, 0.2, 0, 2]
    model, data, fit = folder / "model.stan", folder / "data.json", str(folder / "fit.zarr")
    model.write_text(MODEL)
    data.write_text(json.dumps({"N": observations, "x": x.tolist(), "y": y.astype(int).tolist()}))
    settings = f"--chains {chains} --draws {draws} --seed 1 --variables beta".split()
    kilochain("sample", str(model), "--data", str(data), "--output", fit, *settings)
    return fit


def least_seconds(work: Callable[[], object]) -> float:
    times = []
    for _ in range(REPEATS):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def with_r(values: NDArray[np.float64], folder: Path) -> tuple[float, float]:
    values.transpose(2, 0, 1).tofile(folder / "log_lik")
    chains, draws, observations = map(str, values.shape)
    script = str(Path(__file__).with_suffix(".R"))
    command = ["Rscript", script, str(folder / "log_lik"), draws, chains, observations]
    seconds, elpd = subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout.split()
    return float(seconds), float(elpd)


def with_arviz(values: NDArray[np.float64], _: Path) -> tuple[float, float]:
    """Given a relative efficiency, since ArviZ has none for each observation."""
    import arviz

    groups: dict[str, Any] = {"posterior": {"x": values[..., 0]}, "log_likelihood": {"y": values}}
    is_old = arviz.__version__.startswith("0.")
    fit = arviz.from_dict(**groups) if is_old else arviz.from_dict(groups)
    start = time.process_time()
    result = arviz.loo(fit, reff=1.0)
    return time.process_time() - start, float(result.elpd_loo if is_old else result.elpd)


PEERS = {"r": with_r, "arviz": with_arviz}


def time_csv(fit: str, folder: Path, options: list[str]) -> None:
    export = [PROGRAM, "export", fit, "--output", str(folder / "draws"), *options]
    start = time.perf_counter()
    subprocess.run(export, check=True)
    written = time.perf_counter() - start
    runs = [kilochain("compare", str(folder / "draws"), *options) for _ in range(REPEATS)]
    read = min(run["seconds"]["load"] for run in runs)
    size = sum(path.stat().st_size for path in folder.glob("draws/*.csv")) / 1e6
    print(f"\nStan CSV of {size:.0f} MB: the export command takes {written:.2f} s ", end="")
    print(f"({size / written:.0f} MB/s), and reading it {read:.2f} s ({size / read:.0f} MB/s).")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--chains", type=int, default=4)
    parser.add_argument("--draws", type=int, default=1000)
    parser.add_argument("--observations", type=int, default=10_000)
    parser.add_argument("--peers", nargs="*", choices=PEERS, default=list(PEERS))
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    arguments = parser.parse_args()
    options = ["--device", arguments.device, "--threads", "1"]

    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        fit = sample(folder, arguments.chains, arguments.draws, arguments.observations)
        runs: list[Any] = []
        whole = least_seconds(lambda: runs.append(kilochain("compare", fit, *options)))
        reduce = min(run["seconds"]["reduce"] for run in runs)
        elpd = runs[0]["fits"][0]["elpd_loo"]
        print_header("", "seconds", "times ours", "elpd_loo")
        print_row("kilochain, LOO and WAIC", reduce, 1.0, f"{elpd:.8f}")
        print_row("kilochain, the whole command", whole, whole / reduce, "")
        values = np.asarray(zarr.open_array(f"{fit}/log_likelihood/log_lik", mode="r")[...])
        for peer in arguments.peers:
            seconds, elpd = min(PEERS[peer](values, folder) for _ in range(REPEATS))
            print_row(peer, seconds, seconds / reduce, f"{elpd:.8f}")
        time_csv(fit, folder, options)


if __name__ == "__main__":
    main()
