"""A panel fits the caller's own axes."""

import numpy as np
import pytest
from matplotlib.figure import Figure

import prledger


@pytest.mark.parametrize("model_count", [1, 3])
def test_plots_in_a_row_of_small_axes_stay_apart_and_untitled(model_count):
    rng = np.random.default_rng(0)
    y = rng.random(300) < 0.3
    scores = {f"Model {index}": y + rng.normal(size=300) for index in range(model_count)}
    result = prledger.evaluate(y, scores)
    figure = Figure((10, 3), layout="constrained")
    axes = [result.plot(ax) for ax in figure.subplots(1, 4)]
    figure.draw_without_rendering()
    assert not axes[0].get_title()
    assert not axes[0].get_tightbbox().overlaps(axes[1].get_tightbbox())
    legend = axes[0].get_legend()
    assert not legend.get_window_extent().overlaps(axes[0].xaxis.label.get_window_extent())
    assert min(text.get_fontsize() for text in legend.get_texts()) >= 7
    assert axes[0].bbox.width / figure.dpi > 1.5
