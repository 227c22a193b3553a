"""Simulate multiply imputed data in long format."""

import numpy as np
import pandas as pd
from scipy.special import expit


def simulate_imputations(count=4, row_count=150, seed=0):
    """Return `count` imputations, numbered from 1 in ".imp", with the risks of models a and b."""
    rng = np.random.default_rng(seed)
    x, is_missing = rng.normal(size=row_count), rng.random(row_count) < 0.3
    subjects = {
        ".id": np.arange(1, row_count + 1),
        "y": (rng.random(row_count) < expit(1.5 * x - 0.5)) * 1,
        "sex": rng.choice(["F", "M"], row_count),
        "b": expit(x + rng.normal(size=row_count)).round(6),
    }
    frames = []
    for number in range(1, count + 1):
        imputed = np.where(is_missing, 0.6 * x + rng.normal(0, 0.8, row_count), x)
        risks = expit(1.5 * imputed - 0.5).round(6)
        frames.append(pd.DataFrame({".imp": number, **subjects, "a": risks}))
    return pd.concat(frames, ignore_index=True)


def prepend_original_rows(rows):
    """Return `rows` below the data before imputation, in which some of a's risks are missing."""
    original = rows[rows[".imp"] == 1].assign(**{".imp": 0})
    original["a"] = original.a.where(original[".id"] % 4 > 0)
    return pd.concat([original, rows], ignore_index=True)
