"""The saved figures of whole projects."""

import re
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pypdf
import pytest
from PIL import Image

from prledger.figures.raster import rasterise_pdf
from tests.support.figures import CJK_FONT, read_pdf_lines, require_font
from tests.support.projects import (
    MINIMAL_CONFIG,
    MINIMAL_CSV,
    build_project,
    read_ledger,
    run_command,
)


def read_svg_texts(path):
    return [node.text for node in ElementTree.parse(path).iterfind(".//{*}text")]


def read_svg_vertices(path, element_id):
    path_data = ElementTree.parse(path).find(f".//*[@id='{element_id}']/{{*}}path").get("d")
    return np.array(re.findall(r"-?[\d.]+", path_data), dtype=float).reshape(-1, 2)


def test_the_demo_figure_shows_the_ledgers_numbers(demo):
    displays, svg = read_ledger(demo, "display"), read_svg_texts(demo / "outputs/figure.svg")
    title = f"Synthetic held-out test set: n = 300; prevalence = {displays['prevalence']}"
    legend = "Clinical model (AP = {clinical_ap}, 95% CI {clinical_ap_low}–{clinical_ap_high})"
    pdf = pypdf.PdfReader(demo / "outputs/figure.pdf").pages[0]
    for text in (title, legend.format(**displays), "Recall (sensitivity)"):
        assert text in svg
        assert text in pdf.extract_text()
    for font in pdf["/Resources"]["/Font"].values():
        assert "/FontFile2" in font["/DescendantFonts"][0]["/FontDescriptor"]
    with Image.open(demo / "outputs/figure.png") as image:
        assert (image.size, image.getpixel((0, 0))) == ((1800, 1350), (255, 255, 255))


def test_the_area_under_the_drawn_steps_is_ap(demo):
    svg, values = demo / "outputs/figure.svg", read_ledger(demo)
    (left, baseline), (right, _) = read_svg_vertices(svg, "prevalence")
    x, y = read_svg_vertices(svg, "curve-extended").T
    first_precision = (
        pd.read_csv(demo / "outputs/curves.csv").query("model == 'extended'").precision.iloc[0]
    )
    precision = values["prevalence"] + (y - baseline) / (y[0] - baseline) * (
        first_precision - values["prevalence"]
    )
    assert np.trapezoid(precision, (x - left) / (right - left)) == pytest.approx(
        values["extended_ap"], abs=1e-6
    )
    assert (np.diff(x) * np.diff(y) == 0).all()


@pytest.mark.parametrize(("width", "height"), [(6, 4.5), (3.4, 4.5)])
def test_eight_labels_with_special_characters_draw_as_typed_and_inside_the_canvas(
    tmp_path, width, height
):
    labels = [
        "W" * 64,
        "_private",
        "$x$ costs 5%",
        "a<b & c>d",
        "{braces}",
        "fine office",
        "e\u0301 שלום 12",
        "ESM-2",
    ]
    models = {f"m{i}": {"column": "s", "label": label} for i, label in enumerate(labels)}
    figure = {"width": width, "height": height, "dpi": 100}
    build_project(
        tmp_path, MINIMAL_CONFIG | {"models": models, "figure": figure}, {"test.csv": MINIMAL_CSV}
    )
    svg_text = "".join(read_svg_texts(tmp_path / "outputs/figure.svg"))
    assert all(label in svg_text for label in labels)
    pixels = np.asarray(Image.open(tmp_path / "outputs/figure.png"))
    assert pixels.shape[:2] == (100 * height, round(100 * width))
    assert min(pixels[[0, 1, -2, -1]].min(), pixels[:, [0, 1, -2, -1]].min()) == 255


def test_chinese_labels_draw_with_a_named_font(tmp_path, program):
    if "WenQuanYi Micro Hei" not in run_command(program("fc-list")).stdout:
        pytest.skip("the font WenQuanYi Micro Hei is not installed")
    config = MINIMAL_CONFIG | {
        "models": {"s": {"label": "临床模型"}},
        "figure": {"font": "WenQuanYi Micro Hei"},
    }
    build_project(tmp_path, config, {"test.csv": MINIMAL_CSV})
    assert (
        "临床模型 (AP = 0.583"
        in pypdf.PdfReader(tmp_path / "outputs/figure.pdf").pages[0].extract_text()
    )


def test_the_template_can_turn_the_interval_off(tmp_path):
    config = MINIMAL_CONFIG | {"figure": {"legend": "{label} (AP = {ap})", "formats": ["svg"]}}
    assert "s (AP = 0.583)" in read_svg_texts(
        build_project(tmp_path, config, {"test.csv": MINIMAL_CSV}) / "outputs/figure.svg"
    )


def test_each_panel_has_its_own_file_and_a_letter_in_the_overview(rich):
    stems = "figure roc calibration decision scores thresholds subgroups folds overview"
    assert set(stems.split()) == {path.stem for path in (rich / "outputs").glob("*.tiff")}
    assert [
        t for t in read_svg_texts(rich / "outputs/overview.svg") if len(t) == 1 and t.isalpha()
    ] == list("ABCDEF")
    assert "sex: (pooled) (0 of 4), not estimable" in " ".join(
        read_svg_texts(rich / "outputs/subgroups.svg")
    )


def test_a_large_font_size_is_kept(tmp_path):
    figure = {"font_size": 18, "formats": ["svg"]}
    build_project(tmp_path, MINIMAL_CONFIG | {"figure": figure}, {"test.csv": MINIMAL_CSV})
    assert "font-size: 18px" in (tmp_path / "outputs/figure.svg").read_text("utf-8")


def test_a_png_in_a_cff_font_comes_with_its_pdf(tmp_path):
    figure = {"font": require_font(CJK_FONT), "formats": ["png"], "dpi": 100}
    config = MINIMAL_CONFIG | {"title": "外部验证队列", "figure": figure}
    build_project(tmp_path, config, {"test.csv": MINIMAL_CSV})
    pdf = (tmp_path / "outputs/figure.pdf").read_bytes()
    assert "外部验证队列" in "".join(read_pdf_lines(pdf))
    assert np.array_equal(
        Image.open(tmp_path / "outputs/figure.png"), rasterise_pdf(pdf, 100).pixels
    )
