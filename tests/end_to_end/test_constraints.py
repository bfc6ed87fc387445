"""The constrained types: their transforms against CmdStan's, and what their checks refuse."""

import json
from pathlib import Path

import pytest

MODEL = Path(__file__).parent / "fixtures/constraints/every_type.stan"

# A type, a value of it, and then values that are not, each with its message.
CHECKS = [
    ("ordered[2]", [-1, 2], [([1, 1], "must exceed the one before")]),
    ("positive_ordered[2]", [0, 2], [([-1, 2], "at least 0"), ([2, 1], "must exceed")]),
    ("simplex[2]", [0, 1], [([0.5, 0.6], "must be 1"), ([-1, 2], "at least 0")]),
    ("unit_vector[2]", [0.6, -0.8], [([0.6, 0.7], "squares must sum to 1")]),
    ("sum_to_zero_vector[2]", [2, -2], [([2, -1.9], "sum must be 0")]),
    (
        "sum_to_zero_matrix[2, 2]",
        [[1, -1], [-1, 1]],
        [([[1, -1], [1, -1]], "sum must be 0"), ([[1, 1], [-1, -1]], "sum must be 0")],
    ),
    ("row_stochastic_matrix[1, 2]", [[0.3, 0.7]], [([[1, 1]], "must be 1")]),
    ("column_stochastic_matrix[1, 2]", [[1, 1]], [([[0.3, 0.7]], "must be 1")]),
    (
        "cholesky_factor_cov[2]",
        [[2, 0], [-5, 1]],
        [([[2, 1], [0, 1]], "0 above its diagonal"), ([[2, 0], [1, 0]], "must be positive")],
    ),
    ("cholesky_factor_corr[2]", [[1, 0], [-0.6, 0.8]], [([[1, 0], [1, 1]], "sum to 1")]),
    (
        "cov_matrix[2]",
        [[2, -1], [-1, 3]],
        [([[2, 1], [0, 3]], "symmetric"), ([[1, 1], [1, 1]], "positive definite")],
    ),
    (
        "corr_matrix[2]",
        [[1, 0.5], [0.5, 1]],
        [([[2, 0], [0, 1]], "diagonal must be 1"), ([[1, 2], [2, 1]], "positive definite")],
    ),
]


def test_every_transform_has_cmdstans_density_and_gradient(kilochain):
    points = json.loads(MODEL.with_suffix(".json").read_text())
    assert len(points) == 3
    for point in points:
        ours = kilochain.json("logp", MODEL, "--at=" + ",".join(map(repr, point["at"])))
        assert ours["lp"] == pytest.approx(point["lp"], rel=1e-12)
        assert ours["gradient"] == pytest.approx(point["gradient"], rel=1e-9, abs=1e-11)


@pytest.mark.parametrize(("declared", "valid", "others"), CHECKS, ids=[row[0] for row in CHECKS])
def test_data_must_be_of_its_type(kilochain, tmp_path, declared, valid, others):
    model, data = tmp_path / "model.stan", tmp_path / "data.json"
    model.write_text(f"data {{ {declared} valid, other; }} parameters {{ real x; }}")
    for other, message in others:
        data.write_text(json.dumps({"valid": valid, "other": other}))
        error = kilochain.error("logp", model, "--data", data, "--at", "0")
        assert "other: " in error
        assert message in error
