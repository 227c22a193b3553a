"""Generate manuscripts in which every number is unique, from seeded combinations of constructs.

In a template, each "§" becomes a new number, each "¶" a new name, and "…" nested inline markup.
"""

import random
import re
from string import ascii_lowercase

MARKDOWN_INLINE = [
    "§", "AP was §", "**…**", "*…*", "[…](https://a.org)", "[…]{.smallcaps}", "`§`", "§~§~",
    "§^§^", "§ <sub>§</sub>", "§ <sup>§</sup>", "~~§~~§", "$§_{§}$", "$§^{§}_{§}$",
    r"$\frac{§}{§}$",
    r"$§\,\pm\,§$", r"$§\quad§$", r"$\sqrt{§}$", r"$\left[ auc = § \right]$", "x^[note …]",
    "[@li, AP was §]", "[see @li; §]", "an ![alt §](absent.png) image", "<span>…</span>",
    "{p=§}", "<https://a.org/§>", "recall @§", "(…)", "§&ndash;§", "§--§", '"…"', "§<!-- c --> §",
    "p < § and q > §", r"\[§, §\]", "(§, §]", "<del>§</del> §", "$§ and $§", "a_§_b",
]  # fmt: skip
MARKDOWN_BLOCKS = [
    "Text … and ….", "# Heading …", "> Quote …\n> and …", "- Item …\n    - nested …",
    "1. Item …\n\n    continued …", "Term …\n\n:   Definition …", "| Line …\n| and …",
    "| A | B … |\n|--|--|\n| … | … |\n\n: Caption …", "Text[^¶]\n\n[^¶]: Note …",
    "A       B\n------  ------\n§  §\n§  §", "```\ncode §\n```", "Text\n\n    indented §",
    "+--------+--------+\n| § | § |\n+--------+--------+", "![Caption …](absent.png)",
    "::: {.note}\nInside …\n:::", "$$§ = §$$", "<div>\nInside …\n</div>", "<pre>§</pre> then §",
    "<table><tr><td>§</td> <td>§</td></tr></table> then §", "Line …\\\nnext …", "Title …\n=====",
    "# References\n\nLi J, Wu K. Title. BMJ 2019;3:4.\n\nIn 2020 the AP was ….",
    "::: {#refs}\nText …\n:::", "<!-- c --> Text …", "---\nabstract: Text §\n---", "(@) Example …",
]  # fmt: skip
LATEX_INLINE = [
    "§", "AP was §", r"\textbf{…}", r"\emph{…}", r"{\small …}", r"\mbox{…}", "$§_{§}$",
    "$§^{§}_{§}$", r"§\textsubscript{§}", r"§\textsuperscript{§}", r"$\frac{§}{§}$", r"$§\pm§$",
    r"$\binom{§}{§}$", r"§\hspace{1em}§", r"§\phantom{00}§", r"§\hfill§", r"\textcolor{red}{…}",
    r"\cite[AP §]{li}", r"\cite{li} §", r"$\left[ auc = § \right]$", r"\fbox{§}\fbox{§}",
    r"\makebox[3cm][l]{§}§", r"\parbox{2cm}{§}\parbox{2cm}{§}", r"\raisebox{1pt}{§}",
    r"\pair{§}{§}",
    r"\iftrue §\else x\fi", r"\scalebox{1}{…}", r"$\overset{§}{§}$", r"$\sqrt{§}$", "[§, §]",
    r"\optional{§}", r"\optional[§]{§}", r"§\enspace§", r"§\kern1em §", r"$§\stackrel{§}{=}§$",
    r"\colorbox{red}{§}\colorbox{red}{§}", r"\shortstack{§\\§}", r"\resizebox{1cm}{!}{§}",
]  # fmt: skip
LATEX_BLOCKS = [
    "Text … and ….", r"\section*{Heading §}", r"\paragraph{Run-in §} …", r"Text\footnote{Note …}",
    r"\begin{itemize}\item[§] …\item …\end{itemize}", r"\begin{quote}…\end{quote}", r"\verb|§| x",
    r"\begin{tabular}{ll}A & … \\ \hline … & … \\ \multicolumn{2}{c}{…}\end{tabular}",
    r"\begin{table}[h]\caption{Caption §}\begin{tabular}{l}§\\§\end{tabular}\par Note …\end{table}",
    "\\begin{verbatim}\n§\n\\end{verbatim}", r"\[ § = § \]",
    r"\begin{align*}§&=§\\§&=§\end{align*}",
    r"\newcommand{\¶}{§}AP \¶{} x", r"\NewDocumentCommand{\¶}{O{§}m}{#1 and #2}\¶{§}",
    r"\NewDocumentCommand{\¶}{sm}{§ #2}\¶{§}", r"\def\¶{§}\let\alias\¶ AP \alias",
    r"\expandafter\def\csname ¶\endcsname{§}AP \csname ¶\endcsname", r"AP \fpeval{§}",
    r"\newenvironment{¶}[1]{Start § #1 }{ end §}\begin{¶}{§}…\end{¶}", r"Text\marginpar{§}",
    r"\begin{thebibliography}{9}\bibitem{¶} Li, AP §.\end{thebibliography} After …",
    r"\begin{remark}[AP §] …\end{remark}", r"\begin{picture}(50,20)\put(0,0){§}\end{picture}",
    r"\begin{minipage}{5cm}…\end{minipage}", r"$\begin{array}{cc}§&§\end{array}$", r"§\\[2pt]§",
    r"\begin{tabular}{l@{ § }l}a&b\end{tabular}", r"\begin{tabular}{l}a\\\noalign{§}b\end{tabular}",
    r"\begin{tabbing}§\quad\=§\\§\>§\end{tabbing}", r"$§$$§$",
    r"\begin{center}[AP = §]\end{center}",
]  # fmt: skip
MARKDOWN_DOCUMENT = "---\ntitle: Title §\nsubtitle: Text §\nauthor: Li §\n---\n\nBODY\n"
LATEX_DOCUMENT = r"""\documentclass{article}\usepackage{amsmath,graphicx,xcolor}
\newcommand{\pair}[2]{#1 (#2)}\newcommand{\optional}[2][none]{#1/#2}\newtheorem{remark}{Remark}
\pdfpagewidth=60cm\setlength{\textwidth}{40cm}
\title{Title §}\author{Li\thanks{Note §}}\date{Day §}
\begin{document}\maketitle

BODY

\end{document}
"""
GENERATED_NUMBER = re.compile(r"0\.\d{3}7")


def generate_manuscript(suffix, seed, repeat_count=2):
    """Return a manuscript that has each block `repeat_count` times, for "md" or "tex"."""
    rng = random.Random(seed)
    document, blocks, inline = {
        "md": (MARKDOWN_DOCUMENT, MARKDOWN_BLOCKS, MARKDOWN_INLINE),
        "tex": (LATEX_DOCUMENT, LATEX_BLOCKS, LATEX_INLINE),
    }[suffix]
    templates = rng.sample(blocks * repeat_count, len(blocks) * repeat_count)
    body = "\n\n".join(
        template.replace("¶", "x" + "".join(rng.choices(ascii_lowercase, k=8)))
        for template in templates
    )
    text = document.replace("BODY", body)
    for _ in range(3):
        text = re.sub("…", lambda _: rng.choice(inline), text)
    numbers = iter(rng.sample(range(1000), 1000))
    return re.sub("[§…]", lambda _: f"0.{next(numbers):03}7", text)
