"""PDFs are rasterised and encoded reproducibly."""

import io
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from PIL import Image

from prledger.figures.raster import RASTER_OPTIONS, Raster, encode_image, rasterise_pdf
from tests.support.figures import make_pdf


def test_an_image_has_inches_times_dpi_pixels():
    assert rasterise_pdf(make_pdf(size=(6, 4.5)), 300).size == (1800, 1350)
    for tenths in range(20, 50):
        image = rasterise_pdf(make_pdf((), size=(tenths / 10, 3.4)), 100).to_image()
        assert (image.size, image.mode) == ((10 * tenths, 340), "RGB")


def test_threads_render_the_same_pixels():
    pdf = make_pdf()
    with ThreadPoolExecutor(4) as pool:
        assert (
            len(set(pool.map(lambda _: rasterise_pdf(pdf, 100).pixels.tobytes(), range(40)))) == 1
        )


@pytest.mark.parametrize("file_format", RASTER_OPTIONS)
def test_encoding_is_lossless_and_reproducible_and_records_the_dpi(file_format):
    raster = rasterise_pdf(make_pdf(), 150)
    content = encode_image(raster, file_format)
    assert content == encode_image(rasterise_pdf(make_pdf(), 150), file_format)
    decoded = Image.open(io.BytesIO(content), formats=[file_format])
    assert np.array_equal(decoded, raster.pixels)
    assert list(map(float, decoded.info["dpi"])) == pytest.approx([150, 150], abs=0.02)


@pytest.mark.parametrize("shape", [(1, 1), (7, 5), (33, 130)])
def test_a_png_of_random_pixels_has_valid_checksums_and_decodes_to_them(shape):
    pixels = np.random.default_rng(0).integers(0, 256, (*shape, 3), np.uint8)
    content = encode_image(Raster(pixels, 300), "png")
    Image.open(io.BytesIO(content)).verify()
    assert np.array_equal(Image.open(io.BytesIO(content)), pixels)
