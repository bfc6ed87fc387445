"""The verdict on real runs: it passes right answers, and no wrong one goes quietly."""

import pytest

BASEBALL = "models/baseball"
SEEDS = range(1, 11)


def baseball(kilochain, model, *options):
    return kilochain.json(
        "sample", f"{BASEBALL}/{model}.stan", "--data", f"{BASEBALL}/baseball.csv", *options
    )


def sample(kilochain, folder, source, *options):
    model = folder / "model.stan"
    model.write_text(source)
    return kilochain.json("sample", model, "--seed", 1, *options)


def test_the_non_centred_model_passes_and_reports_its_divergences(kilochain):
    fits = [baseball(kilochain, "partially_pooled_logit", "--seed", seed) for seed in SEEDS]
    assert sum(fit["converged"] for fit in fits) >= 9, [fit["warnings"] for fit in fits]
    for fit in fits:
        reports = [warning for warning in fit["warnings"] if "diverged" in warning]
        assert [int(report.split()[0]) for report in reports] == (
            [fit["divergences"]] if fit["divergences"] else []
        )


@pytest.mark.parametrize("model", ["partially_pooled", "partially_pooled_logit_centred"])
def test_a_funnel_is_caught_with_or_without_divergences(kilochain, model):
    """At this acceptance target both are biased, as test_baseball.py's references show."""
    fits = [baseball(kilochain, model, "--seed", seed, "--adapt-delta", 0.8) for seed in SEEDS]
    verdicts = [fit["verdict"] for fit in fits]
    assert sum("--adapt-delta 0.95" in verdict for verdict in verdicts) >= 9, verdicts


@pytest.mark.parametrize(("chains", "draws"), [(16, 500), (1024, 20)])
def test_two_modes_are_caught(kilochain, tmp_path, chains, draws):
    source = """
        parameters { real x; vector[3] y; }
        model { target += -50 * square(square(x) - 1); y ~ std_normal(); }
    """
    fit = sample(kilochain, tmp_path, source, "--chains", chains, "--draws", draws)
    assert not fit["converged"]
    assert "several modes" in fit["verdict"]


def test_too_short_a_warmup_is_caught(kilochain, tmp_path):
    source = "parameters { vector[10] x; } model { x ~ normal(50, 1); }"
    options = ["--chains", 1024, "--draws", 30, "--max-depth", 2]
    hasty = sample(kilochain, tmp_path, source, *options, "--warmup", 2)
    assert not hasty["converged"]
    assert "--warmup" in hasty["verdict"]
    assert sample(kilochain, tmp_path, source, *options)["converged"]
