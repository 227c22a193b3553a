"""The size of seeded sweeps. CI sets PRLEDGER_FULL_SWEEPS=1, and otherwise a sample runs."""

import os

IS_FULL_SWEEP = bool(os.environ.get("PRLEDGER_FULL_SWEEPS"))


def choose_sweep_size(*, sample, full):
    return full if IS_FULL_SWEEP else sample
