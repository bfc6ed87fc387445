"""A Python peer from source to stored draws and a printed summary, as its user would run it.

Each imports only what it needs, since its imports are part of its time.
"""

import argparse
import os
from pathlib import Path

from bench.common.posteriordb import Case


def with_stanli(case: Case, draws: int, folder: Path) -> None:
    import numpy as np
    import stanli

    model = stanli.Model(stan_file=str(case.model), data=str(case.data), fast_math=True)
    fit = model.sample(chains=len(os.sched_getaffinity(0)), samples=draws, refresh=0)
    np.save(folder / "draws.npy", fit.draws())
    print(fit.summary())


def with_nutpie(case: Case, draws: int, folder: Path) -> None:
    import arviz
    import nutpie

    from bench.sampling.peers import compile_nutpie

    model = compile_nutpie(case, folder)
    trace = nutpie.sample(
        model, chains=len(os.sched_getaffinity(0)), draws=draws, progress_bar=False
    )
    trace.to_netcdf(folder / "draws.nc", compress=False, groups=["posterior", "sample_stats"])
    print(arviz.summary(trace))


PEERS = {"stanli": with_stanli, "nutpie": with_nutpie}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peer", choices=PEERS)
    parser.add_argument("model", type=Path)
    parser.add_argument("data", type=Path)
    parser.add_argument("draws", type=int, help="in each chain")
    parser.add_argument("folder", type=Path, help="for what it compiles and writes")
    given = parser.parse_args()
    PEERS[given.peer](Case("", given.model, given.data), given.draws, given.folder)
