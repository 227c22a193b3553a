"""The scale on which curve data stores scores: fractions of a model's own range."""

from prledger.metrics.arrays import FloatArray


def normalise_scores(scores: FloatArray, low: float, high: float) -> FloatArray:
    """Map `low` to 0 and `high` to 1. Halving first keeps the difference from overflowing."""
    return (scores / 2 - low / 2) / (high / 2 - low / 2 or 1.0)
