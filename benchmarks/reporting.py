"""Format the benchmarks' results as Markdown tables."""

MISSED_MARKER = " **missed**"


def print_header(*column_names):
    """Start a table."""
    print("\n| " + " | ".join(column_names) + " |\n" + "|---" * len(column_names) + "|")


def print_row(*cells):
    """Print one row of the current table."""
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def format_duration(seconds):
    """Format a time in milliseconds, or in seconds from one second."""
    return f"{seconds * 1000:.3g} ms" if seconds < 0.9995 else f"{seconds:.1f} s"


def format_megabytes(byte_count):
    """Format a size in decimal megabytes."""
    return f"{byte_count / 1e6:,.0f} MB"


def format_row_count(row_count):
    """Format a row count, in scientific notation from 10,000."""
    return f"{row_count:,}" if row_count < 10_000 else f"{row_count:.0e}".replace("e+0", "e")


def format_ratio_and_target(ratio, target):
    """Return the two cells. The unrounded `ratio` decides whether `target` is marked as missed."""
    ratio_text = f"{ratio:.2g}×" if ratio < 10 else f"{ratio:.0f}×"
    return ratio_text, f"{target:g}×{MISSED_MARKER if ratio < target else ''}"
