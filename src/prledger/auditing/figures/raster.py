"""Verify a PNG or TIFF against the PDF that it was rendered from."""

import io
import warnings

from PIL import Image, ImageChops

from prledger.auditing.results import Failure, Findings
from prledger.figures.raster import RASTER_OPTIONS, Raster, rasterise_pdf

TOLERANCE = 8  # of 255. Versions of pdfium differ by about 3, and a changed digit by over 100.
DISPLAY_METADATA = {"transparency", "gamma", "icc_profile", "exif"}
ORIENTATION_TAG = 274
STRIP_HEIGHT = 32  # rows of pixels


def _is_opaque(image: Image.Image) -> bool:
    return image.mode == "RGB" or image.convert("RGBA").getchannel("A").getextrema() == (255, 255)


def _is_plain(image: Image.Image) -> bool:
    """Return whether `image` has one frame, and no metadata that changes how a viewer shows it."""
    is_reoriented = image.format == "TIFF" and image.getexif().get(ORIENTATION_TAG, 1) != 1
    has_frames = getattr(image, "n_frames", 1) > 1
    return not (is_reoriented or has_frames or DISPLAY_METADATA & set(image.info))


def _has_equal_pixels(expected: Raster, actual: Image.Image) -> bool:
    """Compare two RGB images of one size in strips, which avoids a full copy of either."""
    width, height = expected.size
    return all(
        actual.crop((0, top, width, min(top + STRIP_HEIGHT, height))).tobytes()
        == expected.pixels[top : top + STRIP_HEIGHT].tobytes()
        for top in range(0, height, STRIP_HEIGHT)
    )


def _find_changed_region(expected: Raster, actual: Image.Image) -> tuple[int, int, int, int] | None:
    """Return the bounding box of the pixels that differ by more than `TOLERANCE`, if any do."""
    rgb_image = actual if actual.mode == "RGB" else actual.convert("RGB")
    if _has_equal_pixels(expected, rgb_image):  # the usual case, which needs no thresholding
        return None
    differences = ImageChops.difference(expected.to_image(), rgb_image)
    return differences.point(lambda level: 255 if level > TOLERANCE else 0).getbbox()


def verify_raster(file_name: str, content: bytes, pdf: bytes, dpi: int) -> Findings:
    """Verify that the image file `content` shows `pdf` at `dpi`, in any viewer."""
    with warnings.catch_warnings(action="ignore"):  # the size is checked before any decoding
        actual = Image.open(io.BytesIO(content), formats=list(RASTER_OPTIONS))
    expected = rasterise_pdf(pdf, dpi)
    if actual.size != expected.size:
        yield Failure(file_name, None, f"{expected.size} pixels", f"{actual.size}")
    elif not _is_plain(actual):
        description = "more frames, or data that alters its display"
        yield Failure(file_name, None, "one plain image", description)
    elif not _is_opaque(actual):
        yield Failure(file_name, None, "an opaque image", "transparent pixels")
    elif region := _find_changed_region(expected, actual):
        yield Failure(file_name, None, "the pixels that the PDF draws", f"others, within {region}")
