"""Times logistic regression with each way of taking its product: ./dev bench products

It gives gradients a second inside NUTS on the CPU, and the share of the rate at which NumPy's BLAS
multiplies large square matrices that their two products amount to.
"""

import argparse
import os
import subprocess
import sys

from bench.common.posteriordb import Case
from bench.common.program import gradient_rate, kilochain
from bench.common.tables import figure, print_header, print_row
from bench.sampling.cases import logistic

SIZES = ["1000x25", "5000x20", "10000x100", "100000x100", "500x2000"]
METHODS = ["fused", "cached", "library"]
WORK = 5e8  # Entries of the matrix times chains times iterations: it sets the length of a run.

DGEMM = """
import numpy, timeit
a = numpy.ones((2000, 2000))
print(2 * 2000**3 / min(timeit.repeat(lambda: a @ a, number=1, repeat=5)))
"""


def dgemm_rate(threads: int) -> float:
    environment = os.environ | {"OPENBLAS_NUM_THREADS": str(threads)}
    return float(subprocess.check_output([sys.executable, "-c", DGEMM], env=environment))


def rate_with(case: Case, entries: int, chains: int, threads: int, method: str) -> float:
    length = min(max(int(WORK / entries / chains), 5), 100)
    counts = f"--chains {chains} --warmup {length} --draws {length} --threads {threads}"
    os.environ["KILOCHAIN_PRODUCTS"] = method
    words = f"{counts} --max-depth 4 --seed 1 --device cpu".split()
    return gradient_rate(kilochain("sample", str(case.model), "--data", str(case.data), *words))


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench products", description=__doc__)
    parser.add_argument("--sizes", nargs="+", default=SIZES, metavar="ROWSxCOLUMNS")
    parser.add_argument("--chains", nargs="+", type=int, default=[8, 16, 64])
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=METHODS)
    parser.add_argument("--threads", type=int, default=1)
    options = parser.parse_args()
    dgemm = dgemm_rate(options.threads)
    print(f"Threads: {options.threads}. DGEMM: {dgemm / 1e9:.1f} Gflop/s.")
    print_header("Size", "Chains", *options.methods)
    for size in options.sizes:
        rows, columns = map(int, size.split("x"))
        case = logistic(rows, columns)
        for chains in options.chains:
            rates = [
                rate_with(case, rows * columns, chains, options.threads, method)
                for method in options.methods
            ]
            cells = [f"{figure(rate)} ({4 * rows * columns * rate / dgemm:.0%})" for rate in rates]
            print_row(f"{rows:,} x {columns:,}", str(chains), *cells)


if __name__ == "__main__":
    main()
