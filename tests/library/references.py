"""What the `mpmath` field of a case may call: all of mpmath, and these definitions."""

import mpmath as mp


def wiener(y, alpha, tau, beta, delta, drift_sd):
    """Feller's series for the upper boundary, integrated over a normal drift."""
    t, distance = y - tau, alpha * (1 - beta)
    terms = (
        k * mp.exp(-((k * mp.pi / alpha) ** 2) * t / 2) * mp.sinpi(k * (1 - beta))
        for k in range(1, 100)
    )

    def tilt(z):
        drift = delta + drift_sd * z
        return mp.npdf(z) * mp.exp(drift * distance - drift**2 * t / 2)

    with mp.workdps(30):
        return mp.pi / alpha**2 * mp.fsum(terms) * mp.quad(tilt, mp.linspace(-12, 12, 7))


def von_mises(start, end, mu, kappa):
    with mp.workdps(30):
        total = 2 * mp.pi * mp.besseli(0, kappa)
        pieces = mp.linspace(start, end, 100)
        return mp.quad(lambda y: mp.exp(kappa * mp.cos(y - mu)), pieces) / total


def beta_neg_binomial(first, last, r, a, b):
    terms = (mp.binomial(k + r - 1, k) * mp.beta(a + r, b + k) for k in range(first, last + 1))
    return mp.fsum(terms) / mp.beta(a, b)


NAMES = vars(mp) | {f.__name__: f for f in (wiener, von_mises, beta_neg_binomial)}
