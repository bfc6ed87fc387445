"""--target-ess goes on drawing until the verdict holds, and stops where it never would."""

import math

import pytest

SKEWED = "parameters { vector<lower=0>[8] x; } model { x ~ exponential(1); }"
SKEWED += "generated quantities { real y = normal_rng(x[1], 1); }"
TWO_MODES = """
parameters { real x; }
model { target += log_mix(0.5, normal_lpdf(x | -1, 0.05), normal_lpdf(x | 1, 0.05)); }
"""


@pytest.fixture
def sample(kilochain, tmp_path):
    def run(program, *options):
        (tmp_path / "model.stan").write_text(program)
        return kilochain.json("sample", tmp_path / "model.stan", "--seed", 1, *options)

    return run


@pytest.mark.parametrize("target", [400, 20000])
def test_meets_the_target_without_overshooting_far(sample, target):
    result = sample(SKEWED, "--chains", 8, "--target-ess", target)
    *judged, y = result["variables"]
    least = min(min(row["ess_bulk"], row["ess_tail"]) for row in judged)
    assert result["converged"]
    assert target <= least <= 4 * target
    assert abs(judged[1]["mean"] - 1) <= 4.5 * judged[1]["mcse_mean"]
    assert abs(y["sd"] - math.sqrt(2)) <= 4.5 * y["mcse_sd"]


def test_starts_from_the_given_draws(sample):
    result = sample(SKEWED, "--chains", 8, "--draws", 3, "--target-ess", 500)
    assert result["converged"]
    assert result["draws"] > 500 / 8


def test_gives_up_on_separated_modes(sample):
    result = sample(TWO_MODES, "--chains", 16, "--target-ess", 1000)
    assert not result["converged"]
    assert result["draws"] < 100000
    assert any("stopped short" in warning for warning in result["warnings"])
