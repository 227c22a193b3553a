"""Convert a manuscript of any supported format to passages.

`dispatch` selects the parser: `markdown`, `latex`, `word` or `pdf`. Markdown and LaTeX are the
*markup* formats, which share `source_map` and `markup_tables`. `table_headings` labels the table
cells of every format.
"""
