"""Build Word files from literal XML."""

import zipfile

from prledger.manuscript.parsers.word import read_word

WORD_NAMESPACE = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
STRICT_NAMESPACE = "http://purl.oclc.org/ooxml/wordprocessingml/main"
NAMESPACE_DECLARATIONS = (
    'xmlns:m="http://schemas.openxmlformats.org/officeDocument/2006/math" '
    'xmlns:mc="http://schemas.openxmlformats.org/markup-compatibility/2006" '
    'xmlns:c="http://schemas.openxmlformats.org/drawingml/2006/chart"'
)
ROOT_TAGS = {"header1": "hdr", "footer1": "ftr"}
SUPERSCRIPT = '<w:vertAlign w:val="superscript"/>'
SYMBOL_MINUS = '<w:r><w:sym w:font="Symbol" w:char="F02D"/></w:r>'
NOTE_MARK = '<w:r><w:footnoteReference w:id="2"/></w:r>'
EQUATION = "<m:oMath><m:r><m:t>p=0.03</m:t></m:r></m:oMath>"


def make_run(text, properties=""):
    return f'<w:r><w:rPr>{properties}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


def make_paragraph(*runs, properties=""):
    content = "".join(item if item.startswith("<") else make_run(item) for item in runs)
    return f"<w:p><w:pPr>{properties}</w:pPr>{content}</w:p>"


def make_cell(text, properties=""):
    return (
        f"<w:tc><w:tcPr>{properties}</w:tcPr>{text if '<' in text else make_paragraph(text)}</w:tc>"
    )


def make_table(*rows):
    content = (
        "".join(item if item.startswith("<") else make_cell(item) for item in row) for row in rows
    )
    return "<w:tbl>" + "".join(f"<w:tr>{row}</w:tr>" for row in content) + "</w:tbl>"


def make_field(code, result):
    begin, separate, end = (
        f'<w:r><w:fldChar w:fldCharType="{step}"/></w:r>' for step in ("begin", "separate", "end")
    )
    return f"{begin}<w:r><w:instrText>{code}</w:instrText></w:r>{separate}{make_run(result)}{end}"


def make_text_box(text, fallback=None):
    primary_xml, fallback_xml = (
        f"<w:txbxContent>{make_paragraph(item)}</w:txbxContent>"
        for item in (text, fallback or text)
    )
    alternatives = f"<mc:Choice>{primary_xml}</mc:Choice><mc:Fallback>{fallback_xml}</mc:Fallback>"
    return f"<w:r><mc:AlternateContent>{alternatives}</mc:AlternateContent></w:r>"


def make_insertion(content, number=7):
    return f'<w:ins w:id="{number}" w:author="Ann">{content}</w:ins>'


def parse_document(directory, *body, namespace=WORD_NAMESPACE, **parts):
    """Write a .docx file with this body and these other parts, and parse it."""
    with zipfile.ZipFile(directory / "paper.docx", "w") as archive:
        for part, content in {"document": f"<w:body>{''.join(body)}</w:body>", **parts}.items():
            root = ROOT_TAGS.get(part, part)
            xml = f'<w:{root} xmlns:w="{namespace}" {NAMESPACE_DECLARATIONS}>{content}</w:{root}>'
            archive.writestr(f"word/{part}.xml", xml)
    return read_word(directory / "paper.docx")
