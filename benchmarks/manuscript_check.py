"""Time `prledger check` on a long manuscript, in this checkout and in the baseline release."""

from harness import measure_command, read_ledger_values
from study import (
    ROUND_COUNT,
    prepare_installations,
    print_comparison,
    print_comparison_header,
    write_many_datasets,
)

WORD_COUNT = 10_000
DATASET_COUNT = 2
MIN_ID_COUNT = 2000
PARAGRAPH = (
    "In the test set, {model} had an AP of {ap:.3f} (95% CI {low:.3f} to {high:.3f}). The "
    "participants were recruited from several clinics, and their records were reviewed before the "
    "outcome was known, so that the assessment could not depend on the predictions of any model."
)


def write_paper(directory):
    """Write `paper.md`, with at least `WORD_COUNT` words and true numbers from the ledger."""
    values = read_ledger_values(directory)
    if len(values) < MIN_ID_COUNT:
        raise AssertionError(f"the ledger has only {len(values)} ids")
    paragraphs = []
    for index in range(WORD_COUNT // len(PARAGRAPH.split()) + 1):
        model = f"m{index % 20}"
        ap, low, high = (values[f"{model}_ap{suffix}"] for suffix in ("", "_low", "_high"))
        paragraphs.append(PARAGRAPH.format(model=model, ap=ap, low=low, high=high))
    (directory / "paper.md").write_text("\n\n".join(paragraphs))


def benchmark_check():
    """Print the best of `ROUND_COUNT` rounds of `check`. The two versions alternate."""
    print_comparison_header()
    with prepare_installations() as installations:
        for command, directory in installations:
            write_many_datasets(directory, DATASET_COUNT)
            measure_command([*command, "run"], directory)
            write_paper(directory)
        rounds = [
            [
                measure_command([*command, "check", "paper.md"], directory)
                for command, directory in installations
            ]
            for _ in range(ROUND_COUNT)
        ]
    print_comparison("A check of 10,000 words", *map(min, zip(*rounds, strict=True)))
