"""Awkward log likelihoods, and how the results for them are held against those of R's `loo`."""

import numpy as np

# Chains, draws and autocorrelation. Slow chains have long tails, and reach the Fourier transform.
SHAPES = {
    "usual": (4, 1000, 0.3),
    "odd": (3, 333, -0.4),
    "slow": (2, 1500, 0.99),
    "one chain": (1, 500, 0.5),
    "one draw each": (200, 1, 0),
    "least tail": (1, 21, 0),
    "no tail": (2, 10, 0),
    "two draws": (1, 2, 0),
    "many short": (1024, 13, 0.6),
}
OBSERVATIONS = (
    lambda x: -0.5 * (0.3 * x - 1) ** 2,
    lambda x: -0.5 * (0.2 * x + 4) ** 2,
    lambda x: -0.4 * x**2,  # k near 0.8
    lambda x: -1.5 * x**2,  # k above 1
    lambda x: -np.exp(1.5 * x),  # Some ratios underflow.
    lambda x: -1e4 * x**2,  # Nearly all do.
    lambda x: np.log1p(np.abs(x)),  # Bounded ratios, and a negative k.
    lambda x: 1e-4 * x - 300,
    lambda x: np.round(8 * x) / 32,  # Ties,
    lambda x: np.round(x),  # ties over the quartile of the tail,
    lambda x: np.maximum(x, -0.5),  # and all through it.
    lambda x: np.full_like(x, -1.25),
)


def log_likelihoods(chains, draws, memory, seed=1):
    """[chain][draw][observation]. NumPy keeps the stream of RandomState the same for ever."""
    x = np.random.RandomState(seed).standard_normal((chains, draws, len(OBSERVATIONS)))
    for draw in range(1, draws):
        x[:, draw] = memory * x[:, draw - 1] + np.sqrt(1 - memory**2) * x[:, draw]
    return np.stack([form(x[..., n]) for n, form in enumerate(OBSERVATIONS)], axis=-1)


def write_chains(folder, values, names=None):
    """Writes values[chain][draw][column] as the generated quantities of CmdStan."""
    names = names or [f"log_lik.{n + 1}" for n in range(values.shape[2])]
    header = "# method = generate_quantities\n" + ",".join(names) + "\n"
    folder.mkdir()
    for number, chain in enumerate(values.tolist(), 1):
        rows = "".join(",".join(map(repr, row)) + "\n" for row in chain)
        (folder / f"chain_{number}.csv").write_text(header + rows)
    return folder


def assert_equals_loo(fit, expected):
    """Both have null for whatever is not finite."""
    for name, wanted in expected.items():
        if name == "pointwise":
            assert_equals_loo(fit[name], wanted)
            continue
        actual, wanted = np.array(fit[name], dtype=float), np.array(wanted, dtype=float)
        floor = 1e-9
        if name == "mcse_elpd_loo" and wanted.ndim > 0:
            # R's is NaN where exp(elpd) underflows, and rounds a tiny variance in log(1 + v).
            assert np.isfinite(actual).all()
            actual, wanted, floor = actual[~np.isnan(wanted)], wanted[~np.isnan(wanted)], 2e-8
        np.testing.assert_allclose(actual, wanted, rtol=1e-8, atol=floor, err_msg=name)
