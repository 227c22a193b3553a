"""The colour and the dash pattern of each model's lines."""

import re

from prledger.config.model import Model
from prledger.figures.scene import DASHES, LineStyle

# Safe for colour-blind readers and at least 3:1 against white. The first two differ widely in
# lightness, and the others each have a dash pattern, so that all survive in greyscale.
PALETTE = [
    ("#003f7f", ()),
    ("#e06c00", ()),
    ("#008a66", (5, 1.3, 1, 1.3)),
    ("#000000", (1, 1.3)),
    ("#c2569a", (7, 1.5)),
    ("#2f95d0", (9, 1.3, 2.5, 1.3)),
    ("#7a4b00", (4, 1.2, 1, 1.2, 1, 1.2)),
    ("#6a3dc0", (1, 2.8)),
    ("#d0102a", (3, 1.3)),
    ("#7f8c00", (7, 1.2, 1, 1.2, 1, 1.2, 1, 1.2)),
    ("#7d0a50", (2.5, 3)),
]
MUTED_COLOR, MUTED_WIDTH = "#b4b4b4", 0.5  # of the models that are not highlighted


def is_text_color(color: str | None) -> bool:
    """Return whether `color` is a hex colour with a WCAG contrast of 3:1 or more against white."""
    if not color or not re.fullmatch("#[0-9a-fA-F]{6}", color):
        return False
    red, green, blue = (
        level / 12.92 if level <= 0.04045 else ((level + 0.055) / 1.055) ** 2.4
        for level in (channel / 255 for channel in bytes.fromhex(color[1:]))
    )
    return 1.05 / (0.2126 * red + 0.7152 * green + 0.0722 * blue + 0.05) >= 3


def choose_line_style(model: Model, index: int) -> LineStyle:
    """Return the style of the model at `index`: its own settings, or else the palette's."""
    color = PALETTE[index % len(PALETTE)][0]
    # Each pass through the colours pairs them with other dash patterns.
    dash_index = index + 2 * (index // len(PALETTE))
    dashes: tuple[float, ...] = PALETTE[dash_index % len(PALETTE)][1]
    if model.line or model.color:
        dashes = DASHES[model.line or "solid"]
    return LineStyle(model.color or color, dashes=dashes)
