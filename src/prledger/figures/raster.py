"""Rasterise a saved PDF, so that any machine can verify a PNG or TIFF against that PDF."""

import io
import math
import threading
from contextlib import closing
from dataclasses import dataclass
from typing import Any

import numpy as np
import pypdfium2
from numpy.typing import NDArray
from PIL import Image

from prledger.plan import MAX_PIXELS

# Pillow's save options by raster format. Higher PNG levels are slower and barely smaller.
RASTER_OPTIONS: dict[str, dict[str, Any]] = {
    "png": {"compress_level": 2},
    "tiff": {"compression": "tiff_lzw"},
}
_PDFIUM_LOCK = threading.Lock()  # pdfium is not thread-safe, even across documents


@dataclass(frozen=True, eq=False)
class Raster:
    """A rendered page. `pixels` is indexed by row, by column, and by red, green and blue."""

    pixels: NDArray[np.uint8]
    dpi: int

    @property
    def size(self) -> tuple[int, int]:
        """The width and height in pixels."""
        return self.pixels.shape[1], self.pixels.shape[0]

    def to_image(self) -> Image.Image:
        """Return a copy of the pixels as a Pillow image."""
        return Image.fromarray(self.pixels)


def encode_image(raster: Raster, file_format: str) -> bytes:
    """Return `raster` as a "png" or "tiff" file that records its dpi."""
    buffer, dpi = io.BytesIO(), (raster.dpi, raster.dpi)
    raster.to_image().save(buffer, file_format, dpi=dpi, **RASTER_OPTIONS[file_format])
    return buffer.getvalue()


def rasterise_pdf(pdf: bytes, dpi: int) -> Raster:
    """Render the first page of `pdf`. A fractional number of pixels is rounded up.

    A page that would exceed `MAX_PIXELS` gets the highest dpi that fits.
    """
    with (
        _PDFIUM_LOCK,
        closing(pypdfium2.PdfDocument(pdf)) as document,
        closing(document[0]) as page,
    ):
        dpi = min(dpi, int(72 * math.sqrt(MAX_PIXELS / math.prod(page.get_size()))))
        # pdfium has sizes in single precision, where 3.4 inches at 100 dpi can exceed 340 pixels.
        with closing(page.render(scale=dpi / 72 * (1 - 1e-6), rev_byteorder=True)) as bitmap:
            return Raster(bitmap.to_numpy(), dpi)  # Python owns the buffer, so it outlives `bitmap`
