"""`check` and `update` on a manuscript's images, after the figures changed."""

import io
import shutil
import zipfile

import docx
import pytest
from PIL import Image, PngImagePlugin

from prledger.io.files import compute_sha256, read_json, write_json
from prledger.manuscript.commands.check import check_manuscripts
from prledger.manuscript.commands.link import link_manuscript
from prledger.manuscript.commands.update import update_manuscript
from prledger.manuscript.parsers.dispatch import read_manuscript
from prledger.publication.figure_history import HISTORY_PATH, record_replaced_figures
from tests.support.manuscripts import SENTENCES, write_manuscript
from tests.support.projects import read_ledger

PNG, SVG = "outputs/figure.png", "outputs/figure.svg"


def encode_png(size, colour, comment=""):
    buffer, metadata = io.BytesIO(), PngImagePlugin.PngInfo()
    metadata.add_text("Comment", comment)
    Image.new("RGB", size, colour).save(buffer, "PNG", pnginfo=metadata)
    return buffer.getvalue()


OLD_PNG, NEW_PNG = encode_png((40, 20), "red"), encode_png((40, 30), "blue")
REWRITTEN_PNG = encode_png((40, 20), "red", "saved by Word")


def publish_figure(project, content, name=PNG):
    record = read_json(project / "outputs/provenance.json")
    record_replaced_figures(project, {name: [record["files"][name]]}, {})
    (project / name).write_bytes(content)
    record["files"][name] = compute_sha256(project / name)
    write_json(project / "outputs/provenance.json", record)


@pytest.fixture
def project(demo, tmp_path):
    shutil.copytree(demo / "outputs", tmp_path / "project/outputs")
    publish_figure(tmp_path / "project", OLD_PNG)
    return tmp_path / "project"


def write_paper(project, name, *lines):
    return write_manuscript(project.parent / name, [SENTENCES[0], *lines], read_ledger(project))


@pytest.mark.parametrize("evidence", ["history", "links", "previous"])
def test_a_copy_of_an_earlier_figure_is_stale(project, tmp_path, evidence):
    (tmp_path / "copy.png").write_bytes(REWRITTEN_PNG)
    (tmp_path / "flow.png").write_bytes(encode_png((40, 20), "green"))
    paper = write_paper(project, "paper.md", "![](copy.png)", "![](flow.png)")
    report = check_manuscripts([paper], project)
    assert report.exit_status == 0 and "1 of 2 figures checked" in str(report)
    previous = shutil.copytree(project, tmp_path / "old") if evidence == "previous" else None
    if evidence == "links":
        link_manuscript(paper, project, None, interactive=False)
    publish_figure(project, NEW_PNG)
    if evidence != "history":
        (project / HISTORY_PATH).unlink()
    assert check_manuscripts([paper], project, previous).exit_status == 1
    if evidence != "previous":
        link_manuscript(paper, project, None, interactive=False)
        assert update_manuscript(paper, project)[1] == 0
        assert (tmp_path / "copy.png").read_bytes() == NEW_PNG
        assert (tmp_path / "copy.before-update.png").read_bytes() == REWRITTEN_PNG
        assert check_manuscripts([paper], project).exit_status == 0


def test_a_missing_image_makes_the_check_incomplete(project):
    report = check_manuscripts([write_paper(project, "paper.md", "![](absent.png)")], project)
    assert report.exit_status == 3 and "absent.png" in str(report)


def test_a_current_figure_without_a_verified_number_is_incomplete(project, tmp_path):
    (tmp_path / "copy.png").write_bytes(OLD_PNG)
    (tmp_path / "paper.md").write_text("![](copy.png)\n")
    report = check_manuscripts([tmp_path / "paper.md"], project)
    assert report.exit_status == 3 and report.coverage["figures"] == (1, 1)


def test_figures_are_matched_against_a_bundle(demo, project, tmp_path):
    shutil.copy(demo / PNG, tmp_path / "current.png")
    (tmp_path / "earlier.png").write_bytes(OLD_PNG)
    paper = write_paper(project, "paper.md", "![](current.png)", "![](earlier.png)")
    report = check_manuscripts([paper], demo / "outputs/bundle.zip", project)
    assert report.coverage["figures"] == (2, 2) and report.exit_status == 1
    assert "figure stale: earlier.png" in str(report) and "stale: current" not in str(report)


def test_update_does_not_write_in_outputs(project, tmp_path):
    shutil.copytree(project, tmp_path / "old")
    paper = write_paper(project, "paper.md", f"![](old/{PNG})")
    link_manuscript(paper, project, None, interactive=False)
    publish_figure(project, NEW_PNG)
    assert update_manuscript(paper, project)[1] == 1
    assert (tmp_path / "old" / PNG).read_bytes() == OLD_PNG


@pytest.mark.parametrize("has_svg", [False, True])
def test_a_word_picture_keeps_its_width_and_gets_the_new_aspect_ratio(project, has_svg):
    paper = write_paper(project, "paper.docx")
    document = docx.Document(paper)
    fallback = encode_png((40, 20), "grey") if has_svg else REWRITTEN_PNG
    document.add_picture(io.BytesIO(fallback), width=4_000_000)
    if has_svg:
        name = docx.opc.packuri.PackURI("/word/media/image2.svg")
        part = docx.opc.part.Part(name, "image/svg+xml", (project / SVG).read_bytes())
        key = document.part.relate_to(part, docx.opc.constants.RELATIONSHIP_TYPE.IMAGE)
        blip = document.element.xpath("//a:blip")[0]
        blip.append(blip.makeelement("{svg}svgBlip", {docx.oxml.ns.qn("r:embed"): key}))
    document.save(paper)
    link_manuscript(paper, project, None, interactive=False)
    publish_figure(project, NEW_PNG)
    publish_figure(project, b"<svg/>", SVG)
    assert check_manuscripts([paper], project).exit_status == 1
    assert update_manuscript(paper, project)[1] == 0
    shape = docx.Document(paper).inline_shapes[0]
    assert (shape.width, shape.height) == (4_000_000, 3_000_000)
    with zipfile.ZipFile(paper) as archive:
        assert archive.read("word/media/image1.png") == NEW_PNG
        assert not has_svg or archive.read("word/media/image2.svg") == b"<svg/>"
    assert check_manuscripts([paper], project).exit_status == 0


@pytest.mark.parametrize(
    ("suffix", "source", "expected_count"),
    [
        ("md", '![A [b] c](figs/a_b.png "Title"){width=50%}', 1),
        ("md", "![A][key]\n\n[key]: figs/a_b.png", 1),
        ("md", "| a | b |\n|--|--|\n| <img alt='x' src='figs/a_b.png'> | ![](figs/a%5Fb.png) |", 2),
        ("md", "`![](x.png)` <!-- ![](x.png) -->\n\n```\n![](x.png)\n```", 0),
        ("qmd", "![](figs/a_b)", 1),
        (
            "rmd",
            '```{r}\n# include_graphics("x")\ninclude_graphics(here("figs", "a_b.png"))\n```',
            1,
        ),
        ("tex", r"\graphicspath{{x/}{figs/}}\includegraphics*[width=3cm]{a_b}", 1),
        ("tex", r"\def\dir{figs}\newcommand{\fig}[1]{\includegraphics{\dir/#1}}\fig{a_b}", 1),
        ("tex", r"\begin{table}\resizebox{1cm}{!}{\includegraphics{figs/a_b.png}}\end{table}", 1),
        ("tex", "% \\includegraphics{x}\n\\iffalse\\includegraphics{x}\\fi", 0),
    ],
)
def test_included_images_are_resolved(tmp_path, suffix, source, expected_count):
    (tmp_path / "figs").mkdir()
    (tmp_path / "figs/a_b.png").touch()
    (tmp_path / f"paper.{suffix}").write_text(source + "\n")
    paths = [image.path for image in read_manuscript(tmp_path / f"paper.{suffix}").images]
    assert paths == [tmp_path / "figs/a_b.png"] * expected_count
