"""The robust (sandwich) covariance of logistic coefficients, for weights and clusters."""

import numpy as np

from prledger.metrics.arrays import FloatArray, IntArray


def compute_sandwich_covariance(
    design: FloatArray,
    residuals: FloatArray,
    inverse_information: FloatArray,
    cluster: IntArray | None,
) -> FloatArray:
    """Return the HC0 covariance times G/(G − 1), for G independent units.

    This is the convention of `sandwich::vcovCL` and `survey::svyglm` in R.

    Parameters
    ----------
    design
        One row per term, and one column per observation with a positive weight.
    residuals
        Each observation's weight times its outcome minus its fitted risk.
    inverse_information
        The inverse of the weighted information matrix.
    cluster
        Each observation's cluster, numbered from 0 without gaps. None makes each one a unit.
    """
    influence = np.einsum("ab,bi->ai", inverse_information, design) * residuals
    if cluster is not None:
        influence = np.array([np.bincount(cluster, values) for values in influence])
    unit_count = influence.shape[1]
    covariance: FloatArray = np.einsum("ai,bi->ab", influence, influence)
    covariance *= unit_count / max(unit_count - 1, 1)
    return covariance
