"""Helpers for the simulations that measure the coverage of confidence intervals."""

import sys
import warnings

import prledger


def compute_stats(y, scores, **options):
    """Return the statistics of `prledger.evaluate`, without its warnings about small samples."""
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        return prledger.evaluate(y, scores, **options).stats


def is_covered(stats, statistic_id, true_value):
    """Return whether a statistic's interval contains `true_value`. An undefined one does not."""
    low, high = stats[f"{statistic_id}_low"], stats[f"{statistic_id}_high"]
    return low is not None and low <= true_value <= high


def parse_run_count(default):
    """Return the command line's optional argument, the number of simulated runs."""
    return int(sys.argv[1]) if len(sys.argv) > 1 else default
