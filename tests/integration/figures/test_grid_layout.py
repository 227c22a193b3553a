"""Figures of several panels, and journal styles."""

import json
from collections import Counter
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from prledger.auditing.figures.primitives import Text
from prledger.auditing.figures.svg import read_svg
from prledger.config import settings
from prledger.figures import font_choice
from prledger.figures.style import find_font_file
from tests.support.figures import require_font
from tests.support.projects import MINIMAL_CONFIG, MINIMAL_CSV, build_project, read_ledger


def simulate_rows(model_count, row_count=300):
    rng = np.random.default_rng(0)
    x = rng.normal(size=row_count)
    table = {"y": (rng.random(row_count) < 1 / (1 + np.exp(1 - 1.5 * x))).astype(int)}
    for i in range(model_count):
        table[f"m{i}"] = 1 / (1 + np.exp(-x - rng.normal(size=row_count) * (0.3 + i / 5)))
    return pd.DataFrame(table | {"sex": rng.choice(["Female", "Male"], row_count)})


def build_panel_project(directory, figure, model_count=4):
    table = simulate_rows(model_count)
    table.loc[0, "m0"] = np.nan
    config = {
        "datasets": {"test": "test.csv"},
        "columns": {"outcome": "y", "subgroups": ["sex"]},
        "missing": "drop",
        "models": {f"m{i}": {"probability": True} for i in range(model_count)},
        "figures": ["pr", "roc", "calibration", "decision", "scores"],
        "figure": figure,
    }
    return build_project(directory, config, {"test.csv": table})


def read_page(directory, stem):
    page = read_svg((directory / f"outputs/{stem}.svg").read_bytes())
    return page, [item for item in page.items if isinstance(item, Text)]


@pytest.fixture(scope="module")
def default_project(tmp_path_factory):
    figure = {"formats": ["svg"], "legend": "{label} (AUROC = {auroc})"}
    return build_panel_project(tmp_path_factory.mktemp("default"), figure)


@pytest.fixture(scope="module")
def plos_project(tmp_path_factory):
    return build_panel_project(tmp_path_factory.mktemp("plos"), {"journal": "plos"})


@pytest.mark.parametrize("stem", ["overview", "subgroups"])
def test_several_panels_fit_a_page_under_one_title_and_one_legend(default_project, stem):
    page, lines = read_page(default_project, stem)
    assert page.width <= 7.5 * 72
    assert page.height <= 8.75 * 72
    assert min(line.size for line in lines) >= 7
    assert sum(line.text.startswith("Test set: n = ") for line in lines) == 1
    svg = ElementTree.parse(default_project / f"outputs/{stem}.svg")
    entries = [
        group for group in svg.iterfind(".//{*}g[@id]") if group.get("id").startswith("legend-")
    ]
    texts = ["".join(group.itertext()).strip() for group in entries]
    assert texts[:4] == ["m0", "m1", "m2", "m3"]
    assert len(set(texts)) == len(texts)


def test_the_overviews_caption_holds_what_its_legends_and_notes_left_out(default_project):
    captions = (default_project / "outputs/captions.md").read_text(encoding="utf-8").splitlines()
    (caption,) = (line for line in captions if "(E)" in line and "n = 299" in line)
    assert read_ledger(default_project, "display")["m2_auroc"] in caption.partition("(B)")[0]
    assert "Dashed grey line: perfect calibration." in caption


def test_four_legend_entries_never_wrap_as_three_and_one(default_project):
    for stem in ("figure", "roc", "calibration"):
        heights = Counter(
            round(line.y)
            for line in read_page(default_project, stem)[1]
            if line.text.startswith("m") and " = " in line.text
        )
        assert sum(heights.values()) == 4
        assert len(set(heights.values())) == 1


def test_a_negative_number_has_a_true_minus_sign(default_project):
    text = " ".join(line.text for line in read_page(default_project, "calibration")[1])
    assert "intercept = −" in text
    assert "= -" not in text


@pytest.mark.parametrize("stem", ["figure", "calibration", "subgroups", "overview"])
def test_a_plos_figure_keeps_the_journals_rules(plos_project, stem):
    with Image.open(plos_project / f"outputs/{stem}.tiff") as image:
        assert (image.mode, image.info["compression"]) == ("RGB", "tiff_lzw")
        assert image.info["dpi"] == (300, 300)
        assert 789 <= image.width <= 2250
        assert image.height <= 2625
    for line in read_page(plos_project, stem)[1]:
        assert 8 <= line.size <= 12
        assert "n = " not in line.text
        assert line.color == "#000000"  # a note is grey


def test_a_journals_caption_holds_the_caveats_that_left_the_figure(plos_project):
    captions = (plos_project / "outputs/captions.md").read_text(encoding="utf-8")
    assert "Incomplete rows left out: 1 of 300" in captions
    assert "Bars: confidence intervals." in captions


def test_a_nature_figure_keeps_the_journals_rules(tmp_path):
    directory = build_panel_project(tmp_path, {"journal": "nature", "formats": ["svg"]})
    for stem, millimetres in (("figure", 89), ("overview", 183)):
        page, lines = read_page(directory, stem)
        assert page.width / 72 * 25.4 == pytest.approx(millimetres, abs=0.2)
        assert page.height / 72 * 25.4 <= 170
        letters = [line for line in lines if line.text in list("abcde")]
        assert [line.size for line in letters] == [8] * (5 if stem == "overview" else 0)
        assert all(5 <= line.size <= 7 for line in lines if line not in letters)
    captions = (directory / "outputs/captions.md").read_text(encoding="utf-8")
    assert "(e) " in captions
    assert "(E) " not in captions


def test_the_journals_font_is_recorded_and_triggers_a_rerun(plos_project):
    font = json.loads((plos_project / "outputs/pages.json").read_text(encoding="utf-8"))["font"]
    require_font("Liberation Sans")
    assert font in ("Arial", "Helvetica", "Liberation Sans")
    assert f"font-family: '{font}'" in (plos_project / "outputs/roc.svg").read_text("utf-8")
    state = (plos_project / ".prledger/build/state/style.json").read_text(encoding="utf-8")
    assert find_font_file(font).name in state


def test_an_empty_note_and_title_leave_the_caveats_to_the_captions(tmp_path):
    figure = {"note": "", "title": "", "width": 5, "formats": ["svg"]}
    directory = build_panel_project(tmp_path, figure, model_count=1)
    for stem in ("figure", "calibration", "subgroups", "overview"):
        page, lines = read_page(directory, stem)
        assert page.width == pytest.approx(360)
        assert not any(line.color == "#444444" or "n = " in line.text for line in lines)
    captions = (directory / "outputs/captions.md").read_text(encoding="utf-8")
    assert "1 of 300" in captions


def test_a_run_warns_of_a_missing_journal_font_and_a_tall_figure(tmp_path, monkeypatch):
    monkeypatch.setattr(font_choice, "is_installed", lambda _: False)
    config = MINIMAL_CONFIG | {"figure": {"journal": "nature", "height": 8, "formats": ["svg"]}}
    build_project(tmp_path, config, {"test.csv": MINIMAL_CSV})
    (summary_path,) = tmp_path.rglob("summary.txt")
    summary = summary_path.read_text(encoding="utf-8")
    assert "none is installed, so the figures use DejaVu Sans" in summary
    assert 'taller than nature allows (6.69 in): "figure.svg"' in summary


def test_explicit_settings_win_over_the_journals():
    figure = settings.Figure(journal="plos", width=4, title="{title}", formats=["pdf"])
    assert (figure.width, figure.title, figure.formats) == (4, "{title}", ["pdf"])
    assert figure.note == ""
