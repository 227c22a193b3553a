"""Text decoding."""

import pytest

from prledger import InputError
from prledger.io.files import decode_text

ENCODED_TEXTS = [
    ("", "utf-8"),
    ("é", "utf-8"),
    ("y,s\nÃ©,1\n", "utf-8"),
    ("y,s\n阳性,1\n", "utf-8"),
    ("y,s\n≥65,1\n", "utf-8-sig"),
    ("y,s\nDécès,1\nGuéri,0\n", "cp1252"),
    ("y;g\n1;Männer\n", "cp1252"),
    ("y,s\n1,5 €\n", "cp1252"),
    ("y,s\n阳性,1\n阴性,0\n", "gbk"),
    ("结果,分数\n1,0.5\n", "gbk"),
    ("y\ts\nDécès\t1\n", "utf-16"),
    ("阳", "utf-16"),
]


@pytest.mark.parametrize(("text", "encoding"), ENCODED_TEXTS)
def test_a_short_text_is_decoded_without_its_encoding_being_given(text, encoding):
    assert decode_text(text.encode(encoding), "t.csv")[0] == text


def test_big_endian_utf16_is_decoded():
    assert decode_text("\ufeffy,é\n".encode("utf-16-be"), "t.csv")[0] == "y,é\n"


@pytest.mark.parametrize("declared_encoding", ["cp1252", "gb18030"])
def test_utf8_is_read_as_utf8_whatever_encoding_its_text_names(declared_encoding):
    text = f"encoding: {declared_encoding}\npositive: Décès\n"
    assert decode_text(text.encode(), "config.yaml") == (text, "utf_8")


def test_an_explicit_encoding_overrules_detection():
    assert decode_text("Ã©".encode("cp1252"), "t.csv", "cp1252") == ("Ã©", "cp1252")


def test_bytes_that_are_invalid_in_the_explicit_encoding_are_rejected():
    with pytest.raises(InputError, match=r"t\.csv is not text in utf_8"):
        decode_text("Décès".encode("cp1252"), "t.csv", "utf_8")
