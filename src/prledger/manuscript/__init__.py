"""Find the numbers typed in a manuscript, link each to a ledger entry, and verify it.

Data flows through the package in this order:

1. `parsers` converts a file of any format to the plain-text passages of `document`.
2. `linker` finds the numerals in the passages and proposes a ledger entry for each.
3. `anchors` pairs the numerals with the decisions in the links file (`links`).
4. `resolution` combines proposal, decision and `reference_values` into a status per numeral.
5. `commands` reports the statuses, or rewrites stale numerals with `source_edits` (Markdown and
   LaTeX) or `tracked_changes` (Word).
"""
