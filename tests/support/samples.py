"""Scores and weighted samples for the tests of the metrics."""

import numpy as np

# Each maps standard normal values to scores that are difficult to sort in some way.
SCORE_TRANSFORMS = {
    "risks": lambda z: 1 / (1 + np.exp(-z)),
    "signed": lambda z: z,
    "heavy tails": lambda z: np.sinh(40 * z),
    "full float range": lambda z: np.tanh(z) * 1.79e308,
    "last bits": lambda z: 1 + np.rint(z * 300) * 2.0**-52,
    "subnormal": lambda z: np.rint(z * 2) * 5e-324,
    "ties": lambda z: np.rint(z) * 7,
    "constant": lambda z: np.full(len(z), 3.0),
}


def make_weighted_sample(seed, row_count=80):
    """Return outcomes, risks of one to four decimals, and weights of which a fifth are 0."""
    rng = np.random.default_rng(seed)
    y = rng.random(row_count) < 0.4
    score = (1 / (1 + np.exp(-y.astype(float) - rng.normal(size=row_count)))).round(1 + seed % 4)
    return y, score, rng.lognormal(size=row_count) * (rng.random(row_count) < 0.8)
