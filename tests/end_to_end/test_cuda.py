"""The whole program on CUDA, against itself on the CPU."""

import re

import pytest

BASEBALL = [
    *("sample", "models/baseball/partially_pooled_logit.stan"),
    *("--data", "models/baseball/baseball.csv"),
    # Few enough transitions that the devices' rounding errors have no time to grow.
    *("--chains", 5, "--warmup", 4, "--draws", 6, "--seed", 1),
]


def figures(fit):
    columns = ["mean", "median", "sd", "mad", "q5", "q95"]
    return [row[column] for row in fit["variables"] for column in columns]


@pytest.mark.parametrize("shape", ["32x1", "32x4", "1x64"])
def test_baseball_equals_the_cpus_and_spills_no_registers(kilochain, on_cuda, monkeypatch, shape):
    monkeypatch.setenv("KILOCHAIN_SHAPE", shape)
    expected, fit = kilochain.json(*BASEBALL, "--device", "cpu"), on_cuda.json(*BASEBALL)
    assert fit["gradients"] == expected["gradients"]
    assert figures(fit) == pytest.approx(figures(expected), rel=1e-8, abs=1e-8)

    # The stand-in reports what the real NVRTC made, where there is one.
    monkeypatch.setenv("KILOCHAIN_STAND_IN_RESOURCES", "1")
    assert not re.findall(r".* [1-9]\d* bytes spilled", on_cuda.run(*BASEBALL).stderr)
