"""The default colours stay distinguishable."""

from itertools import combinations

import numpy as np
from matplotlib.colors import to_rgb

from prledger.figures.palette import PALETTE


def compute_contrast(first_color, second_color):
    """Return the contrast ratio that WCAG 2 defines."""
    channels = np.array([to_rgb(first_color), to_rgb(second_color)])
    linear = np.where(channels <= 0.04045, channels / 12.92, ((channels + 0.055) / 1.055) ** 2.4)
    luminances = linear @ [0.2126, 0.7152, 0.0722] + 0.05
    return luminances.max() / luminances.min()


def test_every_colour_contrasts_with_white():
    assert all(compute_contrast(color, "white") >= 3 for color, _ in PALETTE)


def test_every_two_styles_differ_in_greyscale():
    for (color, dashes), (other_color, other_dashes) in combinations(PALETTE, 2):
        assert dashes != other_dashes or compute_contrast(color, other_color) > 2.5


def test_eleven_models_have_eleven_colours():
    assert len({color for color, _ in PALETTE}) == 11
