"""Two promises that need full-sized runs: a seed repeats, and `auto` is never much the slower."""

from collections.abc import Callable
from functools import partial

from bench.gpu import benchmarks
from bench.gpu.jobs import Failed, Job, Runner, Skipped

MUCH_SLOWER = 2  # Times, unless it is by less than a second.

Command = Callable[[Runner], list[object]]


def baseball(_: Runner) -> list[object]:
    return ["sample", *benchmarks.BASEBALL]


def logistic(rows: int, columns: int, runner: Runner) -> list[object]:
    from bench.sampling import cases

    case = cases.logistic(200 if runner.setup.is_rehearsal else rows, columns)
    return ["sample", case.model, "--data", case.data]


def galaxies(_: Runner) -> list[object]:
    return benchmarks.GALAXIES


def forecaster(runner: Runner) -> list[object]:
    return [*benchmarks.backtest(runner), *["--steps", 100] * runner.setup.is_rehearsal]


COMMANDS: dict[str, Command] = {
    "baseball": baseball,
    "wide logistic": partial(logistic, 20_000, 100),  # Its products go to cuBLAS.
    "long logistic": partial(logistic, 50_000, 20),
    "galaxies": galaxies,
    "investment": benchmarks.investment,
    "forecaster": forecaster,
}


def with_defaults(command: Command, runner: Runner) -> list[object]:
    if runner.setup.device == "stand-in":
        raise Skipped("too slow for the stand-in")
    return [*command(runner), "--seed", 1]


def repeats(command: Command, runner: Runner) -> str:
    """The report has every digit of sums over all the draws."""
    words = with_defaults(command, runner)
    first, second = (runner.kilochain(*words) | {"seconds": None} for _ in range(2))
    if differing := [key for key in first if first[key] != second[key]]:
        raise Failed(f"two runs differ in {', '.join(differing)}")
    return "bit for bit"


def chooses_well(command: Command, runner: Runner) -> str:
    """Each device runs twice, so that its kernels are in the cache. `auto` is one of them."""
    words = with_defaults(command, runner)
    seconds = {}
    for device in ["cpu"] if runner.setup.is_rehearsal else ["cpu", "cuda"]:
        runs = [runner.kilochain(*words, "--device", device) for _ in range(2)]
        seconds[device] = runs[1]["seconds"]["total"]
    chosen = runner.kilochain(*words, "--device", "auto")["device"]
    best = min(seconds.values())
    is_met = seconds.get(chosen, best) <= max(MUCH_SLOWER * best, best + 1)
    times = ", ".join(f"{device} {time:.3g} s" for device, time in seconds.items())
    return f"takes {chosen}; {times}" + benchmarks.against(runner, f"{MUCH_SLOWER}x", is_met)


def jobs() -> list[Job]:
    return [
        Job(f"{title}, {name}", partial(check, command), 60)
        for title, check in (("a seed repeats", repeats), ("auto", chooses_well))
        for name, command in COMMANDS.items()
    ]
