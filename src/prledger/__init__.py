"""Precision–recall figures in which every number can be traced and re-checked.

Names load on first use, so that importing the package costs almost nothing.
"""

from pathlib import Path

from prledger.errors import InputError
lazy from prledger.api.evaluating import evaluate
lazy from prledger.api.evaluation import Evaluation
lazy from prledger.api.result_table import ResultTable
lazy from prledger.auditing.runner import audit
lazy from prledger.metrics.curves import PRCurve, average_precision, pr_curve
lazy from prledger.metrics.decision import Decision
lazy from prledger.metrics.operating_point import OperatingPoint
lazy from prledger.metrics.resampling import Replicates, bootstrap
lazy from prledger.metrics.roc import ROCCurve, auroc, roc_curve
lazy from prledger.metrics.tables import best_cutoff, metric_table
lazy from prledger.metrics.thresholding import choose_threshold

__version__ = "0.3.0"
__all__ = [
    "SNAKEFILE",
    "Decision",
    "Evaluation",
    "InputError",
    "OperatingPoint",
    "PRCurve",
    "ROCCurve",
    "Replicates",
    "ResultTable",
    "audit",
    "auroc",
    "average_precision",
    "best_cutoff",
    "bootstrap",
    "choose_threshold",
    "evaluate",
    "metric_table",
    "pr_curve",
    "roc_curve",
]

# A wheel and a bundle ship the rules inside the package. A clone has them in workflow/rules.
_PACKAGE_DIRECTORY = Path(__file__).parent
RULES_DIRECTORY = _PACKAGE_DIRECTORY / "rules"
if not RULES_DIRECTORY.is_dir():
    RULES_DIRECTORY = _PACKAGE_DIRECTORY.parents[1] / "workflow" / "rules"
SNAKEFILE = str(RULES_DIRECTORY / "main.smk")
