"""An occurrence in the text of a phrase that names a facet value."""

import re
from collections.abc import Hashable
from dataclasses import dataclass

from prledger.manuscript.linker.phrases import Support

HINT_STRENGTH = 0.6  # a mention must exceed this to determine a facet's value
RECOGNIZED_STRENGTH = 0.9  # a mention below this counts as an unrecognised word
TEST_SYNONYM = re.compile(r"(?i)test|h[eo]ld.?out")


@dataclass(frozen=True, eq=False)
class Mention:
    """An occurrence of a known phrase, with its support for the values of one facet.

    `text` is the phrase as typed, and `prefix` the text just before it.
    """

    start: int
    end: int
    facet: str
    support: Support
    text: str = ""
    prefix: str = ""

    @property
    def value(self) -> Hashable:
        """The phrase's primary meaning, which is the first key of `support`."""
        return next(iter(self.support))

    @property
    def strength(self) -> float:
        """The support for `value`."""
        return self.support[self.value]

    @property
    def is_strong(self) -> bool:
        """Whether the phrase names its value, and is more than a hint."""
        return self.strength > HINT_STRENGTH

    @property
    def is_name(self) -> bool:
        """Whether the phrase is recognised. A label's initials are, but not one of its words."""
        if self.facet == "measure":
            return self.strength >= 0.5
        if self.facet == "model" and self.text.isupper():
            return self.strength >= HINT_STRENGTH
        is_test_synonym = self.value == "test" and TEST_SYNONYM.match(self.text)
        return self.strength >= RECOGNIZED_STRENGTH or bool(is_test_synonym)
