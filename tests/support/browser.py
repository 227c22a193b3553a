"""Open a report in Chromium, and read what it prints."""

import math
import os
import re
from contextlib import contextmanager
from typing import NamedTuple
from urllib.parse import unquote

import pypdfium2
from playwright.sync_api import sync_playwright
from pypdfium2 import raw as pdfium


class PrintedPage(NamedTuple):
    """A page's text, and its smallest font size in points."""

    text: str
    min_font_size: float


@contextmanager
def launch_browser(find_program):
    """Snakemake cannot run while the driver's event loop does, so build every project first."""
    path = find_program(os.environ.get("CHROMIUM", "chromium"))
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@contextmanager
def open_report(browser, directory, width=1200, **options):
    """Any error, and any request beyond the project's files, fails the test."""
    problems, size = [], {"width": width, "height": 800}
    permissions = ["clipboard-read", "clipboard-write"]
    page = browser.new_page(viewport=size, permissions=permissions, **options)
    for event in ("console", "pageerror"):
        page.on(event, lambda message: problems.append(message))
    page.on(
        "request",
        lambda request: request.url.startswith(directory.as_uri()) or problems.append(request.url),
    )
    page.goto((directory / "outputs/report.html").as_uri())
    yield page
    page.close()
    assert problems == []


def list_link_targets(directory):
    """Return the path that each link in the report of the project `directory` leads to."""
    text = (directory / "outputs/report.html").read_text("utf-8")
    links = re.findall(r'<a href="([^"]*)"', text)
    assert links
    return [directory / "outputs" / unquote(link) for link in links]


def _measure_font_size(text_page, index):
    matrix = pdfium.FS_MATRIX()
    pdfium.FPDFText_GetMatrix(text_page, index, matrix)
    return pdfium.FPDFText_GetFontSize(text_page, index) * math.hypot(matrix.c, matrix.d)


def print_pages(page, paper):
    """Print `page` on `paper`, such as "A4", and return each PrintedPage."""
    printed_pages = []
    with pypdfium2.PdfDocument(page.pdf(format=paper)) as document:
        for pdf_page in document:
            text_page = pdf_page.get_textpage()
            font_sizes = (
                _measure_font_size(text_page, index)
                for index in range(text_page.count_chars())
                if not chr(pdfium.FPDFText_GetUnicode(text_page, index)).isspace()
            )
            text = " ".join(text_page.get_text_bounded().split())
            printed_pages.append(PrintedPage(text, min(font_sizes, default=math.inf)))
    return printed_pages
