"""Hard posteriors get a right answer, or a verdict that says why not."""

import json
import math

import numpy as np
import pytest
from conftest import assert_agrees, rows_by_name

TWO_MODES = """
    parameters { real x; }
    model { target += log_mix(0.5, normal_lpdf(x | -10, 1), normal_lpdf(x | 10, 1)); }
"""


@pytest.fixture
def sample(kilochain, tmp_path):
    def run(source, *options, seed=1):
        (tmp_path / "model.stan").write_text(source)
        return kilochain.json("sample", tmp_path / "model.stan", "--seed", seed, *options)

    return run


def test_no_valid_starting_point_names_the_cause(kilochain, tmp_path):
    (tmp_path / "model.stan").write_text(
        "parameters { real x; }\nmodel { x - 5 ~ exponential(1); }"
    )
    message = kilochain.error("sample", tmp_path / "model.stan")
    assert "no valid starting point" in message
    assert "model.stan:2" in message


def test_nan_on_a_half_space_truncates_even_when_multiplied_by_zero(sample):
    fit = sample("parameters { real x; } model { target += 0 * sqrt(x) - x^2 / 2; }")
    assert_agrees(rows_by_name(fit)["x"], math.sqrt(2 / math.pi), math.sqrt(1 - 2 / math.pi))
    assert "Declare constraints" in fit["verdict"]


def test_starting_at_a_zero_gradient(sample):
    source = """
        parameters { real smooth; real cusp; }
        model { smooth ~ std_normal(); cusp ~ double_exponential(0, 1); }
    """
    fit = sample(source, "--init", 0)
    assert fit["converged"]
    assert_agrees(rows_by_name(fit)["smooth"], 0, 1)
    assert_agrees(rows_by_name(fit)["cusp"], 0, math.sqrt(2))
    assert "several modes" in sample(TWO_MODES, "--init", 0)["verdict"]


@pytest.mark.parametrize(
    "source",
    [
        "parameters { real z; real x; } model { z ~ std_normal(); }",
        "parameters { real<lower=0> x; } model { }",
        # Its density is flat in log x below zero, where only underflow ends it.
        """parameters { real<lower=0> x; vector[3] z; }
           model { target += -log(x); z ~ std_normal(); [28, 8, -3] ~ normal(x * z, 15); }""",
    ],
    ids=["unused", "growing", "collapsing"],
)
def test_an_improper_posterior_is_named(sample, source):
    fit = sample(source, "--chains", 8, "--draws", 100)
    assert not fit["converged"]
    assert "improper" in fit["verdict"]
    assert "Give x a proper prior" in fit["verdict"]


def test_scales_twelve_orders_apart(sample):
    means, sds = [1e6, -1, 0, 1e3, 1e-6], [1e-6, 1e-3, 1, 1e3, 1e6]
    fit = sample(f"parameters {{ vector[5] x; }} model {{ x ~ normal({means}, {sds}); }}")
    assert fit["converged"]
    assert not fit["warnings"]
    for i, (mean, sd) in enumerate(zip(means, sds, strict=True)):
        assert_agrees(rows_by_name(fit)[f"x[{i + 1}]"], mean, sd)


def test_heavy_tails_have_right_quantiles_and_a_warning_on_their_moments(sample):
    source = "parameters { real x; real y; } model { x ~ cauchy(0, 1); y ~ student_t(5, 0, 1); }"
    fit = sample(source, "--quantiles", "0.25,0.75", "--draws", 2000)
    x = rows_by_name(fit)["x"]
    error = math.sqrt(0.25 * 0.75 / x["ess_bulk"]) * 2 * math.pi  # Over the density at 1.
    assert abs(x["q25"] + 1) <= 4.5 * error
    assert abs(x["q75"] - 1) <= 4.5 * error
    assert any("tails of x are so heavy" in warning for warning in fit["warnings"])


def test_neals_funnel_is_caught(sample):
    source = """
        parameters { real x; vector[9] y; }
        model { x ~ normal(0, 3); y ~ normal(0, exp(x / 2)); }
    """
    assert "reparameteris" in sample(source)["verdict"].lower()


def test_even_two_chains_find_both_of_two_mirrored_modes(sample):
    for seed in range(6):
        assert not sample(TWO_MODES, "--chains", 2, "--draws", 500, seed=seed)["converged"]


def test_a_million_observations_with_a_mean_of_a_million(sample, tmp_path):
    count = 1_000_000
    y = np.random.default_rng(1).normal(1e6, 1, count).round(3)
    (tmp_path / "data.json").write_text(json.dumps({"N": count, "y": y.tolist()}))
    source = """
        data { int N; vector[N] y; }
        parameters { real mu; real<lower=0> sigma; }
        model { y ~ normal(mu, sigma); }
    """
    fit = sample(source, "--data", tmp_path / "data.json")
    assert fit["converged"]
    assert_agrees(rows_by_name(fit)["mu"], y.mean(), y.std() / math.sqrt(count))
    assert_agrees(rows_by_name(fit)["sigma"], y.std(), y.std() / math.sqrt(2 * count))


def test_one_chain_and_one_draw_say_what_they_cannot_show(sample):
    assert any("One chain" in warning for warning in sample(TWO_MODES, "--chains", 1)["warnings"])
    assert "too short" in sample(TWO_MODES, "--chains", 1, "--draws", 1)["verdict"]


def test_no_parameters(sample):
    fit = sample("generated quantities { real x = normal_rng(3, 2); }")
    assert fit["converged"]
    assert_agrees(rows_by_name(fit)["x"], 3, 2)
