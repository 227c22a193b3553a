"""Markdown and LaTeX samples, and helpers that parse and edit them."""

import re

from prledger.manuscript.parsers.dispatch import read_manuscript
from tests.support.manuscripts import build_edits, list_passage_texts

RENDERING_CASES = [
    ("md", "**0.85** [a 0.1](b/0.2 '0.3'){width=0.4} <!-- 0.5 --> `0.6`", "0.85 a 0.1 0.6"),
    ("md", r"$0.11 \pm 0.03$, $0{,}85$, 5\% &lt; $5 or $6", "0.11 ± 0.03, 0,85, 5% < $5 or $6"),
    ("md", "2 × 10^-5^ and 10<sup>−3</sup>, shown.^3,4^", "2 × 10^-5 and 10^−3, shown.※"),
    ("md", "A [see @a, p. 3] @fig-1 {{< var a >}}", "A ※ ※ \ufffc"),
    ("md", "[0.1, 0.2] [AP 0.3; @a]", "[0.1, 0.2] [AP 0.3; ※]"),
    ("md", "\\newcommand{\\ap}{0.1}\n\nAP \\ap", "AP 0.1"),
    ("md", "A\n\n    0.1\n\n(a) B\n\n    0.2", "A / (a) B / 0.2"),
    ("txt", "\tAP was\n0.1", "AP was 0.1"),
    ("md", "---\ntitle: 'T 0.1'\nv: 0.2\nabstract: |\n  A\n  0.3\n---\nB", "T 0.1 / A 0.3 / B"),
    ("md", "A[^n]\n\n[^n]: 0.1\n\n    0.2\n\n```\n0.3\n```\n\n<!--\n\n0.4\n-->", "A※ / 0.1 / 0.2"),
    ("md", "> - a\n>   0.1\n\n![AP [0.2](x)](0.3.png){#fig-a}", "a 0.1 / AP 0.2"),
    ("md", "# References\n\nLi J. BMJ 2019;3.4\n\nA 0.1\n\n# 2. B\n\n0.2", "A 0.1 / 2. B / 0.2"),
    ("md", "::: {.callout}\nA 0.1\n:::\n\n::: {.content-hidden}\n0.2\n:::", "A 0.1"),
    ("qmd", '```{r}\n#| fig-cap: "AP 0.1, or so"\nx <- 0.2\n```', "AP 0.1, or so"),
    ("Rmd", '```{r a, fig.cap="AP 0.1", fig.width=0.2}\n0.3\n```', "AP 0.1"),
    ("tex", r"$0.11 \pm 0.03$ 0{,}85 1\,234", "0.11 ± 0.03 0,85 1\u2009234"),
    ("tex", r"$-$0.2 5\% % 0.9", "−0.2 5%"),
    ("tex", r"\num{0.5} \SI{85}{\percent} $2 \times 10^{-5}$ 1--2", "0.5 85% 2 × 10^−5 1–2"),
    ("tex", r"\newcommand{\ap}[1]{AP #1}\def\n{30}\ap{0.1} of \n", "AP 0.1 of 30"),
    ("tex", r"a \iffalse 0.1 \ifx b\fi \else 0.2\fi \begin{comment}0.3\end{comment}", "a 0.2"),
    ("tex", r"\includegraphics[width=0.5\textwidth]{0.1}\vskip 0.2cm \href{a%0.3}{b}", "b"),
    ("tex", r"A\footnote{0.1} \citep[p.~3]{a} \ref{b} \ledger{a_ap}", "A※ ※ ※ \ufffc / 0.1"),
    ("tex", r"$0.91_{0.02}$ $F_1$ $10^{-50}$ $3\frac12$", "0.91_0.02 F1 10^−50 3 1/2"),
    ("tex", r"\replaced[id=A]{0.8}{0.9} \deleted{0.1}\added{0.2}", "0.8 0.2"),
    ("tex", r"0.\DIFdelbegin \DIFdel{81}\DIFdelend \DIFaddbegin \DIFadd{91}\DIFaddend", "0.91"),
    ("tex", r"0.\textbf{9}1 \unknown{0.1}{0.2}3 \verb|0.4|", "0.91 0.1 0.2 3 0.4"),
    ("tex", r"\num{0.812(14)}\num{5} \cite[AP 0.9][p.~3]{a}", "0.812(14) 5 ※ AP 0.9"),
    ("tex", r"\newcommand{\index}{0.1}\NewDocumentCommand\a{O{2}m}{#1, #2}\a\index", "2, 0.1"),
    ("tex", r"\documentclass{a}\claim{The AP was 0.1}\begin{document}", "The AP was 0.1"),
    ("md", "0.91<sub>0.02</sub> 0.8~14~ F~1~ ~~0.1~~0.2", "0.91_0.02 0.8_14 F1 0.1 0.2"),
    ("md", "---\nkey-points:\n- AP was 0.1\nlinestretch: 1.5\n---\nB", "AP was 0.1 / B"),
    ("md", 'A ![AP 0.1](a.png){fig-alt="AP 0.2"} B', "AP 0.2 / A AP 0.1 B"),
    ("Rmd", "```{r}\nlibrary(a)\nx <- 0.1\n```\n\n```{r, include=FALSE}\nx\n```\nB", "B"),
    ("tex", r"\begin{thebibliography}{9}Li 2019;3.4\end{thebibliography}a", "a"),
    (
        "tex",
        r"\documentclass{a}\x{0.9}\begin{abstract}0.1\end{abstract}\begin{document}"
        r"\subsection*{B}0.2\end{document}0.3",
        "0.1 / B / 0.2",
    ),
]  # fmt: skip


GRID_TABLE = """\
+-------+-------------+
| Model | Test        |
|       +------+------+
|       | AP   | AUC  |
+=======+======+======+
| Net   | 0.25 | 0.75 |
+-------+------+------+

: Results
"""


LATEX_TABLE_BODY = r"""\multirow{2}{*}{Model} & \multicolumn{2}{c}{Test} \\ \cmidrule(lr){2-3}
 & AP & AUC \\[0.5ex] \midrule Net & 0.25 & \textbf{0.75} \\ \bottomrule"""


TABLE_CASES = [
    ("md", "Table: Results\n\n| Model | AP | Test AUC |\n|--|--|--|\n| Net | 0.25 | *0.75* |\n"),
    ("md", "Model  AP    Test AUC\n-----  ----  --------\nNet    0.25  0.75\n\n: Results\n"),
    ("md", "----------\nModel  Test\n       AUC\n-----  ----\nOld    0.25\n\nNet    0.75\n"
           "----------\n\n: Results"),
    ("md", GRID_TABLE),
    ("md", "<table><caption>Results</caption>\n<tr><th rowspan=2>Model<th colspan='2'>Test\n\n"
           "<tr><th>AP<th>AUC<tr><td>Net</td><td>0.25</td><td>0.75</td></tr></table>"),
    ("tex", r"\begin{table}[h]\begin{tabularx}{\linewidth}{lXX}" + LATEX_TABLE_BODY
            + r"\end{tabularx}\caption{Results}\end{table}"),
    ("md", r"\begin{longtable}{p{0.3cm}ll}\caption{Results}\\" + LATEX_TABLE_BODY
           + r"\end{longtable}"),
]  # fmt: skip


def parse_markup(directory, suffix, text, **other_files):
    """Write `paper.SUFFIX` and the other files to `directory`, and parse it."""
    for name, content in {f"paper.{suffix}": text, **other_files}.items():
        (directory / name).parent.mkdir(exist_ok=True)
        (directory / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return read_manuscript(directory / f"paper.{suffix}")


def join_passage_texts(manuscript):
    return " / ".join(list_passage_texts(manuscript))


def replace_text(manuscript, old_text, new_text):
    """Return the edited file's content after replacing every `old_text`."""
    edits = build_edits(manuscript, re.escape(old_text), new_text)
    (content,) = manuscript.apply_edits(edits).values()
    return content
