"""The time and memory from a program's source to stored draws and their summary."""

import statistics
import sys
import tempfile

from bench.common.posteriordb import Case
from bench.common.program import PROGRAM
from bench.common.tables import print_header, print_row
from bench.common.usage import Usage, usage
from bench.sampling.contest import OURS, Contest, Entrant
from bench.sampling.sampler import CORES
from bench.sampling.whole_run import PEERS

TARGETS = (400, 40_000)

# Takes the program, its data, the draws in each chain, a folder and the number of chains.
WITH_CMDSTAN = """
cp --update "$1" "$4/model.stan" && make -s -C "$CMDSTAN" STANCFLAGS=--O1 "$4/model" || exit
for id in $(seq "$5"); do
    "$4/model" id=$id sample num_samples="$3" data file="$2" output file="$4/$id.csv" &
done
wait
"$CMDSTAN/bin/stansummary" "$4"/*.csv
"""


def whole_run(sampler: str, case: Case, ess: int, draws_per_ess: float, folder: str) -> Usage:
    """kilochain finds for itself how many draws it takes, and a peer is told."""
    if sampler == OURS:
        inputs = [case.model, "--data", case.data_file(), "--device", "cpu", "--target-ess", ess]
        output = ["--output", f"{folder}/fit.zarr", "--overwrite"]
        return usage([PROGRAM, "sample", *inputs, *output], KILOCHAIN_CACHE=folder)
    job = [case.model, case.data_file(), round(ess * draws_per_ess / CORES), folder]
    if sampler == "CmdStan":
        return usage(["sh", "-c", WITH_CMDSTAN, "sh", *job, CORES])
    return usage([sys.executable, "-m", "bench.sampling.whole_run", sampler, *job])


def compare_from_source(case: Case, peers: list[str], seeds: int) -> None:
    columns = [f"ESS {ess:,}, {what}" for ess in TARGETS for what in ("cold", "cached", "MB")]
    print_header(f"{case.name}, in seconds", *columns)
    contest = Contest(case, 4000)
    for sampler in [OURS, *(peer for peer in peers if peer in ("CmdStan", *PEERS))]:
        draws_per_ess = contest.pilot(Entrant(sampler)).draws / contest.target_ess
        cells = []
        for ess in TARGETS:
            with tempfile.TemporaryDirectory() as folder:
                cold, *cached = (
                    whole_run(sampler, case, ess, draws_per_ess, folder) for _ in range(1 + seeds)
                )
            cells += [cold.seconds, statistics.median(run.seconds for run in cached)]
            cells += [statistics.median(run.megabytes for run in cached)]
        print_row(sampler, *cells)
