"""One renderer per output format. Each takes a document's rows, and knows no particular table."""

from collections.abc import Callable, Sequence

from prledger.documents.pages import Row
from prledger.documents.writers.csv import render_csv
from prledger.documents.writers.latex import render_latex
from prledger.documents.writers.markdown import render_markdown
from prledger.documents.writers.word import render_word

# By file extension. The report's HTML also needs the ledger and the figures, so it is not here.
WRITERS: dict[str, Callable[[Sequence[Row]], bytes]] = {
    "md": render_markdown,
    "tex": render_latex,
    "csv": render_csv,
    "docx": render_word,
}
