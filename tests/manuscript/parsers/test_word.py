"""Parsing Word files."""

import pytest

from prledger.errors import InputError
from prledger.manuscript.document import CITATION_PLACEHOLDER, CellContext
from tests.support.manuscripts import list_passage_texts
from tests.support.word import (
    EQUATION,
    NOTE_MARK,
    STRICT_NAMESPACE,
    SUPERSCRIPT,
    SYMBOL_MINUS,
    WORD_NAMESPACE,
    make_cell,
    make_field,
    make_insertion,
    make_paragraph,
    make_run,
    make_table,
    make_text_box,
    parse_document,
)

SUBSCRIPT = '<w:vertAlign w:val="subscript"/>'


@pytest.mark.parametrize("namespace", [WORD_NAMESPACE, STRICT_NAMESPACE])
@pytest.mark.parametrize(
    ("runs", "expected"),
    [
        ([SYMBOL_MINUS, "0.07"], "−0.07"),
        (["1\u2009234  and 5\u00a0678"], "1\u2009234 and 5\u00a0678"),
        (["2 × 10", make_run("-", SUPERSCRIPT), make_run("5", SUPERSCRIPT)], "2 × 10^-5"),
        (["was 0.10", make_run("12,13", SUPERSCRIPT)], f"was 0.10{CITATION_PLACEHOLDER}"),
        (["a ", make_field("ADDIN EN.CITE 0.5", "[1]")], f"a {CITATION_PLACEHOLDER}"),
        (["a ", make_field("DOCPROPERTY x1.5", "0.3")], "a 0.3"),
        (["a", make_run("0.9", "<w:vanish/>"), make_run("b", '<w:vanish w:val="0"/>')], "ab"),
        (
            ["<w:del><w:r><w:delText>1</w:delText></w:r></w:del>", make_insertion(make_run("2"))],
            "2",
        ),
        ([f"<w:sdt><w:sdtContent>{make_run('0.4')}</w:sdtContent></w:sdt>"], "0.4"),
        ([EQUATION], "p=0.03"),
        (["0.91", make_run("0.02", SUBSCRIPT), "5 F", make_run("1", SUBSCRIPT)], "0.91_0.02 5 F1"),
        (["10", make_run("\u20115", SUPERSCRIPT), "3"], "10^\u20115 3"),
        ([make_run("0.8", "<w:strike/>"), "0.9"], "0.8 0.9"),
        (["\uf02d0.1 ", make_run("-", '<w:rFonts w:hAnsi="Symbol"/>'), "2"], "−0.1 −2"),
        (["a ", make_field("ADDIN EN.CITE", "(AP 0.91; Li)")], "a (AP 0.91; Li)"),
    ],
)
def test_a_paragraph_contains_the_displayed_text(tmp_path, namespace, runs, expected):
    assert list_passage_texts(
        parse_document(tmp_path, make_paragraph(*runs), namespace=namespace)
    ) == [expected]


def test_a_deleted_mark_joins_paragraphs(tmp_path):
    assert list_passage_texts(
        parse_document(
            tmp_path,
            make_paragraph("AP 0.", properties="<w:rPr><w:del/></w:rPr>"),
            make_paragraph("91"),
        )
    ) == ["AP 0.91"]


def test_outline_level_and_hidden_text_are_inherited_from_styles(tmp_path):
    styles = (
        '<w:style w:styleId="a"><w:pPr><w:outlineLvl w:val="0"/></w:pPr></w:style>'
        '<w:style w:styleId="b"><w:basedOn w:val="a"/></w:style>'
        '<w:style w:styleId="h"><w:rPr><w:vanish/></w:rPr></w:style>'
    )
    title = make_paragraph("Tulokset", properties='<w:pStyle w:val="b"/>')
    manuscript = parse_document(
        tmp_path,
        title,
        make_paragraph("x", make_run("0.9", '<w:rStyle w:val="h"/>')),
        styles=styles,
    )
    assert [(passage.text, passage.heading) for passage in manuscript.passages][1:] == [
        ("x", "Tulokset")
    ]


def test_notes_boxes_and_headers_are_read_once_and_comments_never(tmp_path):
    manuscript = parse_document(
        tmp_path,
        make_paragraph("a", NOTE_MARK, make_text_box("box")),
        make_paragraph("b"),
        footnotes=f'<w:footnote w:id="2">{make_paragraph("note")}</w:footnote>',
        header1=make_paragraph("head"),
        comments=f"<w:comment>{make_paragraph('remark')}</w:comment>",
    )
    assert list_passage_texts(manuscript) == [
        f"a{CITATION_PLACEHOLDER}",
        "note",
        "box",
        "b",
        "head",
    ]


def test_what_follows_the_reference_list_is_read(tmp_path):
    after = ["In 2020 there were 345 cases.", "Appendix", "In 2020 the AP was 0.3."]
    manuscript = parse_document(
        tmp_path, *map(make_paragraph, ["References", "1. Li. BMJ 2019;3.4", *after])
    )
    assert list_passage_texts(manuscript) == ["References", *after]


def test_cells_have_their_headings_through_spans_merges_and_nesting(tmp_path):
    grid_before = '<w:trPr><w:gridBefore w:val="2"/></w:trPr>'
    content = make_table(
        [grid_before, make_cell("Test", '<w:gridSpan w:val="2"/>')],
        [grid_before, "AP", "AUC"],
        [make_cell("Clinical", '<w:vMerge w:val="restart"/>'), "Men", "0.1", "0.2"],
        [make_cell("", "<w:vMerge/>"), "Women", "0.3", "0.4"],
        ["", "", "PPV", "NPV"],
        ["Extended", "All", "0.5", "0.6"],
    )
    manuscript = parse_document(
        tmp_path,
        make_table([make_cell(content + make_paragraph())]),
        make_paragraph("Table 1. Results"),
    )
    cells = {passage.text: passage.cell for passage in manuscript.passages}
    assert cells["0.4"] == CellContext(2, "Table 1. Results", "Clinical Women", "Test AUC")
    assert cells["0.5"].column_heading == "Test PPV"


@pytest.mark.parametrize("is_caption_below", [False, True])
def test_each_table_takes_its_own_caption(tmp_path, is_caption_below):
    pairs = [
        [make_paragraph(f"Table {number}. T"), make_table([f"0.{number}"])] for number in (1, 2)
    ]
    manuscript = parse_document(
        tmp_path, *(block for pair in pairs for block in (pair[::-1] if is_caption_below else pair))
    )
    assert [passage.cell.caption for passage in manuscript.passages if passage.cell] == [
        "Table 1. T",
        "Table 2. T",
    ]


@pytest.mark.parametrize(
    "block",
    [
        "<w:altChunk/>",
        make_paragraph("<w:r><w:object/></w:r>"),
        make_paragraph("<w:r><c:chart/></w:r>"),
    ],
)
def test_an_unsupported_object_is_a_parse_error_under_its_heading(tmp_path, block):
    title = make_paragraph("Results", properties='<w:outlineLvl w:val="0"/>')
    (error,) = parse_document(
        tmp_path, title, block, make_paragraph("<w:r><w:drawing/></w:r>")
    ).parse_errors
    assert '"Results"' in error


def test_a_damaged_file_is_rejected(tmp_path):
    with pytest.raises(InputError, match="damaged"):
        parse_document(tmp_path, "<w:p>")
