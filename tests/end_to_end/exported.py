"""Fits for the tests of `kilochain export`."""

from conftest import ROOT

MODEL = """
parameters { real mu; real<lower=0> energy; matrix[2, 3] m; }
model { mu ~ normal(0, 1e-7); energy ~ gamma(3, 1); to_vector(m) ~ normal([1, 2, 3, 4, 5, 6], 1); }
generated quantities {
  int count = poisson_rng(100000);
  real large = floor(1e12 * energy);
  array[2, 1, 2] real scaled = {{{mu * 1e-100, mu}}, {{energy * 1e100, 0.1}}};
  array[0] real nothing;
}
"""


def stored_fit(kilochain, folder, kind, *options):
    """The path of a new fit, and its summary."""
    (folder / "model.stan").write_text(MODEL)
    command = {
        "nuts": ["sample", folder / "model.stan", "--thin", 2],
        "mixture": ["mixture", ROOT / "models/galaxies/galaxies.csv", "--column", "velocity"],
        "dlm": ["dlm", ROOT / "models/investment/nile.csv", "--column", 2],
    }[kind]
    path = folder / "fit.zarr"
    options = options or ("--chains", 12, "--draws", 60, "--warmup", 100)
    return path, kilochain.json(*command, *options, "--seed", 1, "--output", path)
