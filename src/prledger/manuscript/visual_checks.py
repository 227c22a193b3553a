"""The steps of `prledger check` that examine figures and the bold in tables."""

from collections.abc import Sequence
from pathlib import Path

from prledger.manuscript.bold import find_bold_comparisons
from prledger.manuscript.commands.inputs import CommandInputs
from prledger.manuscript.findings import Finding, Findings
from prledger.manuscript.images import list_linked_figures, match_images
from prledger.manuscript.resolution import NumberResolution


def check_figures(inputs: CommandInputs, previous_path: Path | None) -> Findings:
    """Report each image that is not a current figure, and count those that were matched."""
    images, linked_versions = inputs.manuscript.images, list_linked_figures(inputs.links_file)
    matches, _ = match_images(images, inputs.publication_path, linked_versions, previous_path)
    problems = []
    for match in matches:
        location = match.reference.location
        if match.status == "stale":
            problems.append(Finding(location, f"{match}. `prledger update` replaces it.", "failed"))
        elif match.status == "missing":
            problems.append(Finding(location, str(match), "incomplete"))
        elif match.status == "not checked":
            problems.append(Finding(location, str(match), "review"))
    checked_count = sum(match.status in ("current", "stale") for match in matches)
    coverage = {"figures": (checked_count, len(matches))} if matches else {}
    return Findings(problems=problems, coverage=coverage)


def check_bold(inputs: CommandInputs, resolutions: Sequence[NumberResolution]) -> Findings:
    """Report each row or column whose bold is not on the best value that it should mark."""
    directions = inputs.reference_values.script_directions
    problems = [
        Finding(comparison.location, f"wrong bold: {comparison}", "failed")
        for comparison in find_bold_comparisons(inputs.manuscript, resolutions, directions)
        if not comparison.is_best_bold()
    ]
    return Findings(problems=problems)
