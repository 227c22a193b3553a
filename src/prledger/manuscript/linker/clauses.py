"""Find the parts of a sentence whose position prevents them from qualifying its numerals."""

import re

from prledger.manuscript.linker.scopes import CITATION

# Each pattern has examples in tests/manuscript/linker/test_qualifiers.py.
PURPOSE_CLAUSE = re.compile(r"To [^,;:]+,(?= we\b)")
# The subject is elided, so the clause is about the model and not about the number.
COORDINATED_CLAUSE = re.compile(r",? (?:but|and|yet) (?:was|is) (?!not\b|then\b|\w+ed\b)[^;:]+$")
RELATIVE_CLAUSE = re.compile(r", which (?!(?:was|is|were|are|had|has|we|they)\b)\w+ [^;:]+$")
# Prepositions, subordinators, negations and modals can restrict or retract the main clause.
RESTRICTION = re.compile(
    r"(?i)\d|\b(?:in|among|amongst|on|at|for|with|within|without|after|before|over|under|by|from"
    r"|across|during|outside|except|between|per|to (?:the|an?|\w+s)|only|when|where|if|unless|once"
    r"|until|as|no|not|never|n[’']t|cannot|would|could|should|might|may|must|will|their|\w+ing)\b"
)
GRADE = r"(?:very )?(?:excellent|good|strong|high|moderate|modest|fair|acceptable|poor|weak|low)"
EVALUATION = re.compile(
    rf"\b{GRADE}(?= (?:discrimination|(?:predictive )?performance)\b)"
    r"|(?<=\bperformed )(?:very )?(?:well|poorly|badly|strongly|modestly)\b"
)


def mask_detached_phrases(sentence: str) -> str:
    """Return `sentence` with spaces in place of the phrases that cannot qualify a numeral.

    These are an evaluation such as "performed poorly", and a purpose, relative or coordinated
    clause that has no number, citation, proper noun or restricting word.
    """
    clauses = (
        PURPOSE_CLAUSE.match(sentence),
        COORDINATED_CLAUSE.search(sentence),
        RELATIVE_CLAUSE.search(sentence),
    )
    matches = [clause for clause in clauses if clause and _is_unrestrictive(clause[0])]
    for match in (*matches, *EVALUATION.finditer(sentence)):
        sentence = sentence[: match.start()] + " " * len(match[0]) + sentence[match.end() :]
    return sentence


def _is_unrestrictive(clause: str) -> bool:
    """Return whether `clause` has nothing that can restrict, attribute or question a result."""
    return not (
        RESTRICTION.search(clause) or CITATION.search(clause) or re.search(r" [A-Z]|\?", clause)
    )
