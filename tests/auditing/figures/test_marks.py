"""A drawn mark is verified against its stroke."""

from dataclasses import replace

from prledger.auditing.documents.placeholders import PhraseLocation
from prledger.auditing.documents.structure import verify_axis
from prledger.auditing.figures.readback import verify_page
from prledger.auditing.figures.svg import read_svg
from prledger.config.figure import Figure
from prledger.figures.axes import build_linear_axis, build_unit_axis
from prledger.figures.clipping import clip_stroke
from prledger.figures.drawing import Drawing
from prledger.figures.registry import PANELS
from prledger.figures.scene import BASELINE, Mark, Plot, Scene, Stroke

MARK = Mark("curve", BASELINE)
SCENE = Scene("pr", "test", [], build_unit_axis("x"), build_linear_axis("y", 0, 0.5), [MARK], [])
TOO_HIGH_STROKE = Stroke(MARK, "line", [0, 1], [0.52, 0], 0.26)


def list_findings(scene):
    plots = [Plot(scene, [clip_stroke(scene, TOO_HIGH_STROKE)])]
    page = read_svg(Drawing.from_plots(plots, Figure()).to_bytes("svg"))
    checks = verify_page("f", page, plots, "DejaVu Sans")
    return [finding for _, findings in checks for finding in findings]


def test_a_mark_may_pass_an_axis_only_if_that_is_declared_cut_off():
    assert list_findings(SCENE)
    assert not list_findings(replace(SCENE, y=SCENE.y.as_cut_off()))


def test_an_axis_may_name_the_complement_of_its_measure():
    location = PhraseLocation("f", None, {"1 − false discovery rate"})

    def list_failures(label, measures):
        return list(verify_axis(location, replace(SCENE.y, label=label), measures))

    assert not list_failures("False positive rate", PANELS["roc"].axes[0])
    assert list_failures("False positive rate", PANELS["roc"].axes[1])
    assert not list_failures("1 − false discovery rate", ("precision",))
    assert list_failures("Accuracy", ("precision",))


def test_a_cut_off_axis_must_say_so_in_its_label():
    assert list(verify_axis(PhraseLocation("f", None, ()), replace(SCENE.y, cut=True), ()))
