"""NUTS beside other samplers, on the same programs, data and cores. The tables:

  ess        minimum bulk ESS per second, warm-up included
  gradients  gradients a second
  source     seconds and memory from source to summary, cold and cached
  chains     kilochain from 8 to 65,536 chains
  cores      kilochain on every core, over one

A pilot picks each peer's best settings and sizes its runs. The samplers then take turns, and the
median over the seeds is reported. A run that misses the reference scores nothing.
"""

import argparse
from pathlib import Path

from bench.common.posteriordb import Case
from bench.sampling import cases, efficiency, rates
from bench.sampling.contest import SETTINGS
from bench.sampling.from_source import compare_from_source


def size(text: str) -> tuple[int, int]:
    rows, columns = map(int, text.split("x"))
    return rows, columns


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="./dev bench sampling",
        description=__doc__,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    tables = ["ess", "gradients", "source", "chains", "cores"]
    parser.add_argument("table", nargs="?", choices=tables, default="ess")
    group = parser.add_argument_group("cases (non-centred baseball, if none is named)")
    group.add_argument("--model", type=Path, help="your own Stan program")
    group.add_argument("--data", type=Path, help="and its data, as JSON")
    group.add_argument("--baseball", action="store_true")
    group.add_argument("--references", type=Path, metavar="POSTERIORDB", help="with draws")
    group.add_argument("--hierarchical", type=Path, metavar="POSTERIORDB", help="large ones")
    group.add_argument("--logistic", nargs="+", type=size, default=[], metavar="ROWSxCOLUMNS")
    group.add_argument("--only", nargs="+", default=[], help="parts of their names")
    parser.add_argument(
        "--peers", nargs="*", choices=list(SETTINGS)[1:], default=["CmdStan", "stanli", "nutpie"]
    )
    parser.add_argument("--ess", type=int, default=4000, help="that each run should reach")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--plot", type=Path, help="a file for the ESS table's plot")
    given = parser.parse_args()
    if bool(given.model) != bool(given.data):
        parser.error("--model and --data go together")
    return given


def chosen_cases(given: argparse.Namespace) -> list[Case]:
    found = [cases.BASEBALL] if given.baseball else []
    if given.model:
        found.append(Case(given.model.stem, given.model.resolve(), given.data.resolve()))
    if given.references:
        found += cases.with_references(given.references.resolve())
    if given.hierarchical:
        found += cases.hierarchical(given.hierarchical.resolve())
    found += [cases.logistic(*shape) for shape in given.logistic]
    return [case for case in found or [cases.BASEBALL] if case.is_among(given.only)]


def main() -> None:
    given = parse()
    chosen = chosen_cases(given)
    if given.table == "ess":
        results = efficiency.compare(chosen, given.peers, given.ess, given.seeds)
        if given.plot:
            efficiency.plot(results, given.plot)
    elif given.table == "gradients":
        rates.compare_gradients(chosen, given.peers, given.seeds)
    elif given.table == "cores":
        rates.vary_cores(chosen, given.seeds)
    else:
        for case in chosen:
            if given.table == "source":
                compare_from_source(case, given.peers, given.seeds)
            else:
                rates.vary_chains(case, given.seeds)


if __name__ == "__main__":
    main()
