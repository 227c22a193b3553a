"""A PNG or TIFF must show its PDF in every viewer."""

import io

import pytest

from prledger.auditing.figures.raster import verify_raster
from prledger.figures.raster import RASTER_OPTIONS, rasterise_pdf
from tests.support.figures import make_pdf


def save_image(image, file_format="png", **options):
    buffer = io.BytesIO()
    image.save(buffer, file_format, **options)
    return buffer.getvalue()


@pytest.mark.parametrize("file_format", RASTER_OPTIONS)
@pytest.mark.parametrize("dpi", [60, 300])
def test_an_image_may_differ_by_rounding_but_not_by_a_digit(file_format, dpi):
    pdf = make_pdf(("0.285",))
    shifted_image = rasterise_pdf(pdf, dpi).to_image().point(lambda level: abs(level - 3))
    assert not list(verify_raster("f", save_image(shifted_image, file_format), pdf, dpi))
    for digit in "012345679":
        changed_image = rasterise_pdf(make_pdf((f"0.2{digit}5",)), dpi).to_image()
        assert list(verify_raster("f", save_image(changed_image, file_format), pdf, dpi))


def test_an_image_that_a_viewer_shows_differently_fails():
    image = rasterise_pdf(make_pdf(), 60).to_image()
    transparent_image = image.copy()
    transparent_image.putalpha(0)
    for content in (
        save_image(transparent_image),
        save_image(image, transparency=(0, 0, 0)),
        save_image(image, "tiff", save_all=True, append_images=[image]),
        save_image(image, "tiff", tiffinfo={274: 3}),
        save_image(image.crop((0, 0, 50, 50))),
    ):
        assert list(verify_raster("f", content, make_pdf(), 60))


def test_one_changed_pixel_fails_in_any_row():
    raster = rasterise_pdf(make_pdf(), 70)
    width, height = raster.size
    for row in range(height):
        image = raster.to_image()
        image.putpixel((width - 1, row), (255, 255, 0))
        assert list(verify_raster("f", save_image(image), make_pdf(), 70))
