"""Verify that each result on the training set is labelled apparent, optimism or validated."""

from collections.abc import Iterable, Iterator

from prledger.auditing.results import Failure, Findings
from prledger.ledger.phrases import Part, Phrase
from prledger.ledger.schema import Entry, Ledger
from prledger.ledger.validation_labels import LABEL_PATTERN, VALIDATED, classify_result


def iter_mislabelled_results(sentence: Phrase) -> Iterator[tuple[Entry, str]]:
    """Yield each result on the training set whose kind is not the last one named before it."""
    named_kind = None
    for part in sentence:
        if isinstance(part, str):
            for match in LABEL_PATTERN.finditer(part):
                named_kind = match.lastgroup
        elif isinstance(part, Entry) and classify_result(part.about) not in (None, named_kind):
            yield part, f'a value without the label "{classify_result(part.about)}"'


def verify_validated_values_shown(ledger: Ledger, file: str, parts: Iterable[Part]) -> Findings:
    """Verify that `parts` have the validated value of each apparent one, if the ledger has it."""
    keys = {part.about: part.id for part in parts if isinstance(part, Entry)}
    for key, entry_id in keys.items():
        if classify_result(key) != "apparent":
            continue
        validated_key = key.with_fields(measure=key.measure + VALIDATED, part=None)
        if validated_key in ledger.by_key and validated_key not in keys:
            yield Failure(
                file, entry_id, f"{validated_key.id} beside it", "the apparent value alone"
            )


def verify_prediction_label(file: str, titles: Iterable[Part], *, is_out_of_fold: bool) -> Findings:
    """Verify that the `titles` of a figure of the training set say which predictions it shows."""
    label = "out-of-fold" if is_out_of_fold else "apparent"
    if not any(isinstance(part, str) and label in part.casefold() for part in titles):
        yield Failure(file, None, f'a title that says "{label}"', "none")
