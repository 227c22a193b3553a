"""The size, text and font of saved figures, drawn from scenes without running the pipeline."""

import io
from dataclasses import replace

import pytest
from PIL import Image

from prledger import InputError
from prledger.auditing.figures.frames import split_into_frames
from prledger.auditing.figures.primitives import Text
from prledger.auditing.figures.readback import READERS, verify_page
from prledger.auditing.figures.shared_rows import verify_shared_scale
from prledger.auditing.results import Failure
from prledger.config.figure import Figure
from prledger.figures import font_choice
from prledger.figures.drawing import Drawing
from prledger.figures.scene import Axis, LineStyle, Mark, Plot, Scene, Stroke
from prledger.figures.shared_axes import share_task_axes, thin_x_ticks
from prledger.figures.text_layout import FontSpec, Footer, fit_text
from tests.support.figures import require_font

X_LABEL, Y_LABEL = "Recall (sensitivity)", "Precision (positive predictive value)"
SENTENCE = "Readmission within thirty days of discharge from a medical ward "
LONG_NAMES = [
    (SENTENCE * 3).replace(" ", separator)[:length]
    for length in (40, 80, 150)
    for separator in (" ", "_", "")
]


def build_scene(**fields):
    ticks = [(value, [f"{value:.2f}"]) for value in (0, 0.25, 0.5, 0.75, 1)]
    x, y = (Axis(label, (-0.02, 1.02), ticks) for label in (X_LABEL, Y_LABEL))
    mark = Mark("curve", LineStyle("#004080"), "model")
    return replace(Scene("pr", "test", [], x, y, [mark], []), **fields)


def build_task_scenes(names, options):
    scenes = [build_scene(task=name, title=[name], shared=True) for name in names]
    return share_task_axes(scenes, options)


def build_lettered_scenes(options):
    scene = build_scene(shared=True, has_lowercase_letter=options.panel_letters.islower())
    labels = Y_LABEL, "Net benefit", "True positive rate (sensitivity)"
    return thin_x_ticks([replace(scene, y=scene.y.with_label([text])) for text in labels], options)


def draw_scenes(scenes, options):
    plots = [
        Plot(scene, [Stroke(mark, "line", [0, 1], [1, 0.2], None) for mark in scene.marks])
        for scene in scenes
    ]
    return plots, Drawing.from_plots(plots, options)


def read_verified_page(plots, drawing, file_format="svg"):
    page = READERS[file_format](drawing.to_bytes(file_format))
    checks = verify_page("figure", page, plots, drawing.options.font)
    assert [item for _, findings in checks for item in findings if isinstance(item, Failure)] == []
    return page


def list_lines(page):
    return [item for item in page.items if isinstance(item, Text)]


@pytest.mark.parametrize(
    ("settings", "single_width", "grid_width"),
    [
        ({}, 6, 7.2),
        ({"width": 6}, 6, 6),
        ({"width": 2.5}, 2.5, 2.5),
        ({"width": 3.3, "grid_width": 6.9}, 3.3, 6.9),
        ({"journal": "nature", "width": 3.5}, 3.5, 3.5),
    ],
)
def test_every_saved_file_has_the_configured_width(settings, single_width, grid_width):
    options = Figure(dpi=100, **settings)
    assert Figure(**options.model_dump()).model_dump() == options.model_dump()
    for scenes, width in (
        ([build_scene()], single_width),
        (build_task_scenes("ab", options), grid_width),
        (build_lettered_scenes(options), grid_width),
    ):
        plots, drawing = draw_scenes(scenes, options)
        for file_format in ("svg", "pdf"):
            page = read_verified_page(plots, drawing, file_format)
            assert page.width == pytest.approx(72 * width)
        for file_format in ("png", "tiff"):
            assert Image.open(io.BytesIO(drawing.to_bytes(file_format))).width == round(100 * width)


def test_the_panels_of_tasks_are_close_and_labelled_once():
    plots, drawing = draw_scenes(build_task_scenes("abcde", Figure()), Figure())
    page = read_verified_page(plots, drawing)
    texts = [line.text for line in list_lines(page)]
    assert texts.count(X_LABEL) == texts.count(Y_LABEL) == 1
    boxes = [frame.box for frame in split_into_frames(page, plots, [""] * 5)]
    assert len({(round(box[2] - box[0], 2), round(box[3] - box[1], 2)) for box in boxes}) == 1
    assert boxes[1][0] - boxes[0][2] < 25


def test_a_task_with_its_own_scale_or_label_keeps_its_axis_text():
    scenes = [build_scene(task=name, shared=True) for name in "ab"]
    scenes[1] = replace(scenes[1], y=replace(scenes[1].y, limits=(0, 1.5)).as_cut_off())
    assert [scene.y for scene in share_task_axes(scenes, Figure())] == [s.y for s in scenes]


def test_the_audit_rejects_an_unlabelled_axis_with_another_scale():
    first, second = build_task_scenes("ab", Figure())
    assert not list(verify_shared_scale("figure", [first, second]))
    rescaled = replace(second, y=replace(second.y, limits=(-0.02, 2)))
    assert list(verify_shared_scale("figure", [first, rescaled]))
    assert list(verify_shared_scale("figure", [second, second]))


def test_the_axis_labels_of_a_figure_have_one_size():
    page = read_verified_page(*draw_scenes(build_lettered_scenes(Figure()), Figure()))
    labels = [line for line in list_lines(page) if line.angle == 90 or line.text == X_LABEL]
    assert len(labels) == 6
    assert len({line.size for line in labels}) == 1


@pytest.mark.parametrize("settings", [{"journal": "plos"}, {"journal": "nature"}, {"width": 2.5}])
def test_long_names_wrap_and_stay_visible(settings):
    options = Figure(**settings)
    read_verified_page(*draw_scenes(build_task_scenes(LONG_NAMES, options), options))
    rows = Axis("", (-0.5, 8.5), [(index, [name]) for index, name in enumerate(LONG_NAMES)])
    marks = [Mark("curve", LineStyle("#004080"), "model", [LONG_NAMES[-1]])]
    scene = build_scene(y=rows, row_height=12, title=[LONG_NAMES[-2]], marks=marks)
    read_verified_page(*draw_scenes([scene], options))


def test_a_name_without_spaces_breaks_after_an_underscore():
    lines = fit_text("left_ventricular_ejection_fraction", "DejaVu Sans", 8, 80).lines
    assert lines == ["left_ventricular_", "ejection_fraction"]


def test_legend_entries_all_break_before_their_results_if_one_must():
    results = "(AP = 0.409, 95% bootstrap CI 0.333–0.482)"
    labels = "SVM (RBF)", "Gradient-boosted trees with all features"
    marks = [Mark("curve", LineStyle("#004080"), text, [f"{text} {results}"]) for text in labels]
    footer = Footer.from_scenes([build_scene(marks=marks)], FontSpec("DejaVu Sans", 8, 0, 12), 252)
    assert [entry.lines for entry in footer.entries] == [[label, results] for label in labels]


def test_a_grid_without_title_legend_or_note_has_no_empty_band():
    page = read_verified_page(*draw_scenes(build_task_scenes("ab", Figure()), Figure()))
    baselines = [line.y for line in list_lines(page) if not line.angle]
    assert min(baselines) < 12
    assert page.height - max(baselines) < 16


@pytest.mark.parametrize(
    ("installed", "expected"),
    [
        (["Liberation Sans", "Helvetica", "Arial"], "Arial"),
        (["Liberation Sans", "Helvetica"], "Helvetica"),
        (["Liberation Sans"], "Liberation Sans"),
        ([], "DejaVu Sans"),
    ],
)
def test_a_journal_uses_the_first_installed_font(monkeypatch, installed, expected):
    monkeypatch.setattr(font_choice, "is_installed", lambda family: family in installed)
    options = Figure(journal="plos")
    assert font_choice.choose_font_family(options) == expected
    assert font_choice.choose_font_family(Figure()) == "DejaVu Sans"
    assert font_choice.choose_font_family(Figure(journal="plos", font="Lato")) == "Lato"


def test_a_journal_figure_verifies_without_its_font_and_draws_missing_glyphs(monkeypatch):
    options = Figure(journal="plos", font=require_font("Liberation Sans"))
    names = ["score ≥ −2 † ⊕ ∈", "illi.,illi " * 9, *LONG_NAMES[:4]]
    plots, drawing = draw_scenes(build_task_scenes(names, options), options)
    assert b"font-family: 'Liberation Sans', 'Arial', 'Helvetica', " in drawing.to_bytes("svg")

    def reject_font(_text, family):
        raise InputError(family)

    monkeypatch.setattr(font_choice, "measure_text_width", reject_font)
    for file_format in ("svg", "pdf"):
        read_verified_page(plots, drawing, file_format)


@pytest.mark.parametrize(
    ("journal", "letters", "size"), [("nature", "abc", 8), ("plos", "ABC", 12)]
)
def test_a_journal_has_its_own_bold_panel_letters(journal, letters, size):
    options = Figure(journal=journal)
    plots, drawing = draw_scenes(build_lettered_scenes(options), options)
    lines = list_lines(read_verified_page(plots, drawing, "pdf"))
    expected = [(letter, size) for letter in letters]
    assert [(line.text, line.size) for line in lines if len(line.text) == 1] == expected
    assert drawing.to_bytes("svg").count(b"font-weight: 700") == 3


def test_a_last_row_of_forest_plots_takes_the_whole_width():
    rows = Axis("", (-0.5, 1.5), [(0, ["Female"]), (1, ["Male"])])
    forest_scene = build_scene(y=rows, row_height=30, shared=True)
    scenes = [*build_lettered_scenes(Figure()), forest_scene, forest_scene]
    plots, drawing = draw_scenes(scenes, Figure())
    page = read_verified_page(plots, drawing)
    assert split_into_frames(page, plots, list("ABCDE"))[-1].box[2] > 0.95 * page.width


def test_one_panel_has_the_configured_height():
    options = Figure(height=3.1)
    assert read_verified_page(*draw_scenes([build_scene()], options)).height == pytest.approx(223.2)
