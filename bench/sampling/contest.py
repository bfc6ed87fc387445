"""Sizes each sampler's runs, picks each peer's best settings, and scores them in turns."""

import json
import math
import os
import resource
import statistics
from collections.abc import Callable
from concurrent.futures.process import BrokenProcessPool
from dataclasses import asdict, astuple, dataclass
from functools import partial

from bench.common.cmdstan import cached_folder
from bench.common.posteriordb import Case
from bench.common.scores import (
    Draws,
    Moments,
    disagreement,
    least_ess,
    moments,
    reference_moments,
    varying,
)
from bench.common.usage import apart
from bench.sampling.peers import open_cmdstan, open_nutpie, open_stanli
from bench.sampling.ports import open_numpyro, open_pyro
from bench.sampling.sampler import Job, Run, Sampler, Unavailable, open_kilochain

OURS = "kilochain"
SETTINGS: dict[str, dict[str, Callable[[Case], Sampler]]] = {
    OURS: {"": open_kilochain},
    "CmdStan": {"": partial(open_cmdstan, "diag_e"), "dense": partial(open_cmdstan, "dense_e")},
    "stanli": {"": partial(open_stanli, "diag_e"), "dense": partial(open_stanli, "dense_e")},
    "nutpie": {"": partial(open_nutpie, False), "low rank": partial(open_nutpie, True)},
    "NumPyro": {"": partial(open_numpyro, False), "dense": partial(open_numpyro, True)},
    "Pyro": {"": open_pyro},
}

MOST_DRAWS = 200_000
FEW_SCALARS = 50  # Up to which a metric with correlations is the likelier winner.
CLOSE_SECOND = 1.3  # A setting whose pilot is within this factor of the best also runs.


@dataclass(frozen=True)
class Entrant:
    sampler: str
    setting: str = ""


def cpu_seconds() -> float:
    return sum(os.times()[:4])


def run_here(entrant: Entrant, case: Case, job: Job, cpu_limit: float) -> tuple[Run, float]:
    try:
        sampler = SETTINGS[entrant.sampler][entrant.setting](case)
    except (ImportError, RuntimeError) as failure:
        raise Unavailable(str(failure)) from failure
    began = cpu_seconds()
    if math.isfinite(cpu_limit):
        resource.setrlimit(resource.RLIMIT_CPU, (math.ceil(began + cpu_limit),) * 2)
    return sampler(job), cpu_seconds() - began


def run_apart(
    entrant: Entrant, case: Case, job: Job, cpu_limit: float = math.inf
) -> tuple[Run, float]:
    """The run and its CPU seconds, from a process of its own: no peer's threads outlive it."""
    try:
        return apart(run_here, entrant, case, job, cpu_limit)
    except BrokenProcessPool as failure:
        raise Unavailable("it was stopped") from failure


@dataclass(frozen=True)
class Pilot:
    """What it should take to reach the target ESS."""

    draws: int
    cpu_seconds: float
    moments: list[tuple[str, float, float, float, float]]


class Contest:
    """Scores the variables of the reference, or else the parameters and transformed parameters.
    Without reference draws, the pilot of CmdStan's best setting stands for them."""

    def __init__(self, case: Case, target_ess: int) -> None:
        self.case, self.target_ess = case, target_ess
        ours = varying(run_apart(Entrant(OURS), case, Job(100, 0, True))[0].draws)
        self.scalar_count = len(ours)
        known = reference_moments(case.reference) if case.reference else {}
        self.reference = {name: known[name] for name in known if name in ours}
        self.names = list(self.reference or ours)

    def scored(self, run: Run) -> Draws:
        return {name: run.draws[name] for name in self.names if name in run.draws}

    def score(self, run: Run) -> float:
        draws = self.scored(run)
        reference = {name: self.reference[name] for name in draws if name in self.reference}
        return 0 if disagreement(draws, reference) else least_ess(draws) / run.seconds

    def pilot(self, entrant: Entrant, cpu_limit: float = math.inf) -> Pilot:
        run, seconds = run_apart(entrant, self.case, Job(self.target_ess, 0), cpu_limit)
        draws = self.scored(run)
        growth = min(self.target_ess / least_ess(draws), MOST_DRAWS / self.target_ess)
        is_reference = entrant.sampler == "CmdStan" and not self.case.reference
        found = [(name, *astuple(moments(x))) for name, x in draws.items() if is_reference]
        return Pilot(round(growth * self.target_ess), seconds * max(growth, 1), found)

    def best_settings(self, sampler: str) -> dict[str, Pilot]:
        """A pilot is stopped once it has taken twice what another setting needs in all."""
        pilots: dict[str, Pilot] = {}
        least = math.inf
        for setting in sorted(SETTINGS[sampler], reverse=self.scalar_count <= FEW_SCALARS):
            try:
                pilots[setting] = self.pilot(Entrant(sampler, setting), 2 * least)
            except Unavailable:
                if not pilots:
                    raise
            least = min(pilot.cpu_seconds for pilot in pilots.values())
        return {
            s: pilot for s, pilot in pilots.items() if pilot.cpu_seconds <= CLOSE_SECOND * least
        }

    def plan(self, sampler: str) -> dict[str, Pilot]:
        """The peers' pilots are kept, since they take longer than all the rest."""
        if sampler == OURS:
            return self.best_settings(sampler)
        files = (self.case.model.read_bytes(), self.case.data.read_bytes())
        saved = cached_folder("pilots", *files) / f"{sampler}-{self.target_ess}.json"
        if not saved.exists():
            pilots = self.best_settings(sampler)
            saved.write_text(json.dumps({s: asdict(pilot) for s, pilot in pilots.items()}))
        return {s: Pilot(**fields) for s, fields in json.loads(saved.read_text()).items()}

    def hold(self, samplers: list[str], seeds: int) -> dict[str, tuple[float, str]]:
        """For each sampler that can run the case, its best median score and that setting."""
        pilots: dict[Entrant, Pilot] = {}
        for sampler in samplers:
            try:
                pilots |= {Entrant(sampler, s): pilot for s, pilot in self.plan(sampler).items()}
            except Unavailable as failure:
                print(f"{sampler} cannot run {self.case.name}: {failure}")
        for pilot in pilots.values():
            self.reference = self.reference or {m[0]: Moments(*m[1:]) for m in pilot.moments}
        scores: dict[Entrant, list[float]] = {entrant: [] for entrant in pilots}
        for seed in range(1, seeds + 1):
            for entrant, pilot in pilots.items():
                run, _ = run_apart(entrant, self.case, Job(pilot.draws, seed))
                scores[entrant].append(self.score(run))
        medians = [
            (statistics.median(found), entrant) for entrant, found in scores.items() if found
        ]
        return {e.sampler: (median, e.setting) for median, e in sorted(medians, key=lambda m: m[0])}
