"""Each model has its own marker, and the audit tells every two markers apart."""

import pytest

from prledger.auditing.figures.readback import READERS, verify_page
from prledger.config.figure import Figure
from prledger.figures.axes import build_unit_axis
from prledger.figures.drawing import Drawing
from prledger.figures.markers import MARKERS, assign_markers
from prledger.figures.scene import LineStyle, Mark, Plot, Scene, Stroke


def build_marker_plot(markers):
    marks = [
        Mark("point", LineStyle("#003f7f", marker=marker), f"m{index}")
        for index, marker in enumerate(markers)
    ]
    scene = Scene("pr", "test", [], build_unit_axis("x"), build_unit_axis("y"), marks, [])
    strokes = [Stroke(mark, "points", [i / 20], [0.5], None) for i, mark in enumerate(marks)]
    return Plot(scene, strokes)


def test_twenty_models_have_twenty_markers():
    models = [f"m{index}" for index in range(20)]
    assert len(set(assign_markers(models, []).values())) == 20
    markers = assign_markers(models, ["m0", "m7"])
    assert len(set(markers.values())) == 20
    assert [markers[model] for model in ("m0", "m7", "m1")] == ["D", "^", "o"]


@pytest.mark.parametrize("file_format", READERS)
def test_readback_accepts_each_marker_and_rejects_every_other(file_format):
    options = Figure()
    content = Drawing.from_plots([build_marker_plot(MARKERS)], options).to_bytes(file_format)
    page = READERS[file_format](content)
    for offset in range(len(MARKERS)):
        expected_plot = build_marker_plot(MARKERS[offset:] + MARKERS[:offset])
        checks = verify_page("figure", page, [expected_plot], options.font)
        failures = [failure for _, findings in checks for failure in findings]
        assert len(failures) == (len(MARKERS) if offset else 0)
