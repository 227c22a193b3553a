"""Select the sentences of a note that earlier text lacks."""

import re

from prledger.ledger.phrases import Phrase, strip_leading_space, to_plain_text

SENTENCE_BOUNDARY = re.compile(r"(?<=\.)(?= )")


def _split_sentences(phrase: Phrase) -> list[Phrase]:
    """Split `phrase` after each full stop. A later sentence keeps its leading space."""
    sentences: list[Phrase] = [[]]
    for part in phrase:
        for fragment in SENTENCE_BOUNDARY.split(part) if isinstance(part, str) else [part]:
            sentences[-1].append(fragment)
            if isinstance(fragment, str) and fragment.endswith("."):
                sentences.append([])
    return sentences


def list_new_sentences(note: Phrase, earlier_text: Phrase) -> Phrase:
    """Return each whole sentence of `note` that `earlier_text` lacks, after one space."""
    earlier_plain_text = to_plain_text(earlier_text)
    return [
        part
        for sentence in _split_sentences(note)
        if to_plain_text(sentence).strip() not in earlier_plain_text
        for part in (" ", *strip_leading_space(sentence))
    ]
