"""Lookup tables of common LaTeX commands and environments."""

import re
import unicodedata

from prledger.manuscript.parsers.printed_text import BOUNDARY

GREEK_LETTERS = {
    f"\\{name}": symbol
    for letter in "αβγδεζηθικλμνξπρστυφχψω"
    for unicode_name in [unicodedata.name(letter).split()[-1].replace("LAMDA", "LAMBDA")]
    for name, symbol in ((unicode_name.lower(), letter), (unicode_name.title(), letter.upper()))
}
_COMMANDS_BY_TEXT = {
    "<": r"\textless \lt $<$ \ensuremath{<}", ">": r"\textgreater \gt $>$ \ensuremath{>}",
    "−": r"\textminus $-$ \ensuremath{-}", "≤": r"\le \leq \leqslant", "≥": r"\ge \geq \geqslant",
    "±": r"\pm \textpm", "×": r"\times \texttimes", "≈": r"\approx \sim \simeq", "≠": r"\ne \neq",
    "·": r"\cdot \textperiodcentered", "%": r"\% \percent", "–": r"-- \textendash",
    "—": r"--- \textemdash", "|": r"\textbar \mid", "\\": r"\textbackslash", ",": "{,}", ".": "{.}",
    "~": r"\textasciitilde", "^": r"\textasciicircum", "“": "``", "”": "''", "…": r"\dots \ldots",
    "\N{THIN SPACE}": r"\, \thinspace", "\N{NO-BREAK SPACE}": "~", "→": r"\to \rightarrow",
    " ": r"\; \: \> \enspace \quad \qquad \newline \linebreak \and \hfill \xspace \space",
    "√": r"\sqrt", "∞": r"\infty", "°": r"\textdegree \degree", "§": r"\S \textsection",
    "/": r"\slash", "": r"{ } \! \- \/ \@ \' \` \^ \" \~ \.", BOUNDARY: rf"\= {BOUNDARY}",
}  # fmt: skip
SYMBOLS = GREEK_LETTERS | {
    command: text for text, commands in _COMMANDS_BY_TEXT.items() for command in commands.split()
}

_HIDDEN_COMMANDS_BY_ARGUMENT_COUNT = {
    1: """label vspace hspace bibliography
        bibliographystyle addbibresource cline cmidrule hhline rowcolor cellcolor columncolor color
        textcolor colorbox pagestyle thispagestyle hypersetup captionsetup sisetup
        geometry phantom hphantom vphantom scalebox rotatebox raisebox parbox linespread setstretch
        index nocite
        hypertarget hyperlink newcounter newlength includeonly arrayrulecolor
        tikzset pgfplotsset lstset adjustbox""",
    2: """setlength addtolength setcounter addtocounter resizebox rule fontsize ledgerdefine
        newcolumntype fcolorbox markboth""",
    3: "definecolor specialrule addcontentsline rowcolors",
}
# Commands that print nothing, each with the number of arguments to discard.
HIDDEN_COMMANDS = {
    rf"\{name}": argument_count
    for argument_count, names in _HIDDEN_COMMANDS_BY_ARGUMENT_COUNT.items()
    for name in names.split()
}
# Commands that may occur inside a number, as in 0.\textbf{91}, and so do not end it.
STYLE_COMMAND = re.compile(
    r"\\(?:(?:text|math)(?:bf|it|rm|sf|tt|sc|sl|up|normal|color)?|emph|underline|uline|hl|bm"
    r"|boldsymbol|mbox|ensuremath|color|label|index|protect|relax)"
)
# Commands that take no argument and print no digit, and that may occur within a sentence.
DIGITLESS_COMMAND = re.compile(
    r"""\\(?: (?:text|math|var|not|new|no|clear|end|left|right|ragged|display|[bB]ig|[lc]dot)\w*
    | \w*(?:size|shape|series|family|skip|style|rule|line|lines|break|strut|arrow|mark|TeX|space)
    | \w*(?:dagger|dag|title|indent|fill?|numbers|spacing|Barrier|quote\w*)
    | bf|it|em|rm|sf|tt|sc|sl|tiny|small|[lL]arge|LARGE|[hH]uge|centering|boldmath|unboldmath
    | protect|relax|unskip|ignorespaces|expandafter|makeatletter|makeatother
    | begingroup|bgroup|egroup|appendix|sloppy
    | bullet|star|ast|circ|copyright|pounds|euro|etal|eg|ie|etc|vs|cf|wrt
    | [oOlLijP]|ss|aa|AA|ae|AE|oe|OE|ell|emptyset|top|bot|qed|qedhere|today|tightlist )""",
    re.VERBOSE,
)
# Commands that print a value that is computed, or that is stored outside the text.
COMPUTED_COMMAND = re.compile(
    r"\\(?:Sexpr|py|pyc|sympy|sage|directlua|luaexec|the|number|arabic|fpeval|inteval|FPprint"
    r"|pgfmathresult|pgfmathprint\w*|pgfkeysvalueof|DTL(?:fetch|use|display\w+|foreach)|total"
    r"|variable|ExecuteMetaData|includepdf|includestandalone|InputIfFileExists|@input|@@input"
    r"|lstinputlisting|[vV]erbatim[iI]nput|inputminted)"
)
# Commands whose optional argument is not printed.
LAYOUT_OPTION_COMMANDS = (r"\toprule", r"\bottomrule", r"\addlinespace", r"\makebox", r"\makecell")
# Environments, each with the number of arguments that set its layout.
TABULAR_ENVIRONMENTS = {
    "tabular": 1, "tabular*": 2, "tabularx": 2, "tabulary": 2, "longtable": 1, "longtable*": 1,
    "xltabular": 2, "supertabular": 1, "tblr": 1, "longtblr": 1, "NiceTabular": 1, "tabu": 1,
}  # fmt: skip
LAYOUT_ENVIRONMENTS = {
    "minipage": 1, "subfigure": 1, "subtable": 1, "wrapfigure": 2, "wraptable": 2, "multicols": 1,
    "adjustbox": 1, "adjustwidth": 2, "spacing": 1, "array": 1,
}  # fmt: skip
MATH_ENVIRONMENTS = ("equation", "align", "gather", "multline", "eqnarray", "displaymath", "math")
REFERENCE_ENVIRONMENTS = {"thebibliography": 1, "CSLReferences": 2}
PICTURE_ENVIRONMENTS = ("tikzpicture", "picture")
# \citep, \parencite, \autoref; but not \href
CITATION_COMMAND = re.compile(
    r"\\(?:(?P<citation>[a-zA-Z]*[cC]ite[a-zA-Z]*)"
    r"|(?P<reference>(?:auto|eq|page|name|sub|[cCv])?ref))"
)
# \subsection
HEADING_COMMAND = re.compile(r"\\(?P<level>(?:sub)*(?:section|paragraph)|chapter|part|title)")
