"""The report on a phone, by keyboard and on paper, for a clinical study and for a benchmark."""

import base64
import re
from collections import Counter

import numpy as np
import pandas as pd
import pytest

from tests.conftest import build_shared_project
from tests.support.browser import launch_browser, open_report, print_pages
from tests.support.projects import build_project, read_ledger

PHONE_WIDTH = 390
# The shift of the positives' scores. The leader is neither first nor last in the config.
SHIFTS = dict(zip("abcdefghi", [0.2, 1.0, 0.6, 1.4, 0.0, 1.8, 0.4, 3.0, 0.8], strict=True))
TASKS = [f"assay_{letter}" for letter in "pqrstuvw"]
MODELS = {key: {"label": f"Network {key.upper()}"} for key in SHIFTS}
READ_CLIPBOARD = """async type => {
  const [item] = await navigator.clipboard.read();
  return (await item.getType(type)).text();
}"""


def make_scores(rng, row_count):
    y = (np.arange(row_count) % 3 == 0) * 1
    scores = {key: rng.normal(shift * y).round(3) for key, shift in SHIFTS.items()}
    return pd.DataFrame({"id": range(row_count), "y": y, **scores})


@pytest.fixture(scope="module")
def benchmark(tmp_path_factory):
    rng = np.random.default_rng(0)
    frames = [
        make_scores(rng, 60).assign(task=task, seed=seed) for task in TASKS for seed in range(2)
    ]
    config = {
        "datasets": {"test": "test.csv"},
        "columns": {"outcome": "y", "id": "id", "task": "task", "repeat": "seed"},
        "tasks": TASKS,
        "models": MODELS,
        "figure": {"formats": ["svg"]},
    }
    files = {"test.csv": pd.concat(frames)}
    return build_shared_project(
        tmp_path_factory, "nine-models", lambda directory: build_project(directory, config, files)
    )


@pytest.fixture(scope="module")
def clinical(tmp_path_factory):
    rng = np.random.default_rng(1)
    rows = make_scores(rng, 300)[["y", *"abh"]].assign(sex=rng.choice(["Female", "Male"], 300))
    rows[[*"abh"]] = (1 / (1 + np.exp(1 - rows[[*"abh"]]))).round(4)
    config = {
        "terms": "clinical",
        "datasets": {"test": "test.csv"},
        "columns": {"outcome": "y", "subgroups": ["sex"]},
        "models": {key: MODELS[key] | {"probability": True} for key in "abh"},
        "figures": ["pr"],
        "figure": {"journal": "nature", "font": "DejaVu Sans", "formats": ["svg"]},
        "bundle": {"rows": True},
    }
    return build_shared_project(
        tmp_path_factory,
        "three-risk-models",
        lambda directory: build_project(directory, config, {"test.csv": rows}),
    )


@pytest.fixture(scope="module")
def browser(program, clinical, benchmark):
    with launch_browser(program) as chromium:
        yield chromium


@pytest.fixture(params=["clinical", "benchmark"])
def project(request):
    return request.getfixturevalue(request.param)


def is_unobscured(locator):
    """Return whether the element is what a finger meets at its centre."""
    return locator.evaluate("""element => {
      const { x, y, width, height } = element.getBoundingClientRect();
      return element.contains(document.elementFromPoint(x + width / 2, y + height / 2));
    }""")


@pytest.mark.parametrize("width", [PHONE_WIDTH, 1280])
def test_the_report_opens_with_the_models_in_order_of_rank(project, browser, width):
    is_benchmark = project.name == "nine-models"
    values = read_ledger(project)
    measure = "ap_macro" if is_benchmark else "auroc"
    scores = {key: values[f"{key}_{measure}"] for key in (SHIFTS if is_benchmark else "abh")}
    expected_order = sorted(scores, key=scores.get, reverse=True)
    with open_report(browser, project, width) as page:
        table = page.locator("main table").first
        rows = [row.locator("td").all_inner_texts() for row in table.locator("tbody tr").all()]
        assert [row[:2] for row in rows] == [
            [MODELS[key]["label"], str(rank)] for rank, key in enumerate(expected_order, 1)
        ]
        assert all(" to " in row[3] and re.fullmatch(r"<?[\d.]+", row[4]) for row in rows[1:])
        assert table.locator("th").last.inner_text() == "Holm p"
        table.evaluate("table => scrollBy(0, table.getBoundingClientRect().top - 100)")
        assert is_unobscured(table.locator(f'[data-id="h_{measure}"]'))
        assert is_unobscured(table.locator("th").last)
        if is_benchmark:
            section = page.locator("details", has_text="Ranking in each task")
            assert section.locator("table:visible").count() == 0
            section.locator("summary").press("Enter")
            assert section.locator("table:visible").count() == len(TASKS)


def test_on_a_phone_tables_scroll_beside_their_labels_and_figures_open(project, browser):
    with open_report(browser, project, PHONE_WIDTH, has_touch=True) as page:
        page.locator("details").evaluate_all("all => all.forEach(one => one.open = true)")
        page.wait_for_selector(".overflowing")
        assert page.evaluate("document.documentElement.scrollWidth") <= PHONE_WIDTH
        scroller = page.locator(".overflowing").last
        cells = scroller.locator("tbody tr").first.locator("td")
        cells.first.evaluate("cell => cell.scrollIntoView({ block: 'center' })")
        scroller.evaluate("element => element.scrollTo(element.scrollWidth, 0)")
        assert is_unobscured(cells.first)
        assert is_unobscured(cells.last)
        hint = scroller.locator("xpath=preceding-sibling::*[1]")
        hint.get_by_text("← Scroll for more columns", exact=True).wait_for()

        page.locator("figure > img").first.tap()
        svg = base64.b64decode(page.get_attribute("#viewer img", "src").split(",")[1]).decode()
        scale = page.locator("#viewer img").bounding_box()["width"] / float(
            re.search(r'width="([\d.]+)pt"', svg)[1]
        )
        assert min(map(float, re.findall(r"font-size: ([\d.]+)px", svg))) * scale > 11.9
        page.locator("#viewer button").tap()
        assert not page.is_visible("#viewer")


def test_on_a_phone_the_leading_model_starts_in_view(browser, clinical):
    with open_report(browser, clinical, PHONE_WIDTH) as page:
        page.wait_for_selector(".more-left")
        heading = page.locator("th:nth-child(n+2)").get_by_text("Network H", exact=True).first
        heading.evaluate("cell => scrollBy(0, cell.getBoundingClientRect().top - 300)")
        assert is_unobscured(heading)


def test_the_keyboard_reaches_numbers_and_figures_and_the_button_copies_bold(project, browser):
    with open_report(browser, project, PHONE_WIDTH) as page:
        is_benchmark = project.name == "nine-models"  # whose tables have the best values in bold
        scroller = page.locator(".scroll:has(.best)" if is_benchmark else ".scroll").first
        button = scroller.locator("xpath=preceding-sibling::*[1]").locator("button")
        button.press("Enter")
        page.get_by_text("Copied").wait_for()
        rows = [row.locator("th, td").all_text_contents() for row in scroller.locator("tr").all()]
        assert page.evaluate(READ_CLIPBOARD, "text/plain") == "\n".join(map("\t".join, rows))
        bold_texts = re.findall("<b>(.*?)</b>", page.evaluate(READ_CLIPBOARD, "text/html"))
        assert bold_texts == scroller.locator(".best").all_text_contents()

        focused = page.locator(":focus")
        entry_ids = scroller.locator(".number").evaluate_all("all => all.map(n => n.dataset.id)")
        for key, index in [("Tab", 0), ("ArrowRight", 1), ("End", -1), ("ArrowLeft", -2)]:
            page.keyboard.press(key)
            assert focused.get_attribute("data-id") == entry_ids[index]
            assert is_unobscured(focused)
        page.keyboard.press("ArrowUp")
        assert focused.evaluate("number => number.closest('tr').rowIndex") == len(rows) - 2
        entry_id = focused.get_attribute("data-id")
        page.keyboard.press("Enter")
        assert page.inner_text("#detail dd") == entry_id
        page.keyboard.press("Escape")
        assert focused.get_attribute("data-id") == entry_id
        page.keyboard.press("Tab")
        assert scroller.locator(":focus").count() == 0

        page.get_by_text("Open at full size").first.press("Enter")
        assert page.is_visible("#viewer img")
        page.keyboard.press("Escape")
        assert focused.inner_text() == "Open at full size"
        targets = page.locator("nav a").evaluate_all("all => all.map(a => a.getAttribute('href'))")
        assert all(page.locator(f'[id="{target[1:]}"]').count() == 1 for target in targets)


def test_print_has_every_number_and_no_text_under_seven_points(project, browser):
    with open_report(browser, project) as page:
        numbers = Counter(page.locator("main td .number").all_text_contents())
        for paper in ("A4", "Letter"):
            pages = print_pages(page, paper)
            assert min(printed.min_font_size for printed in pages) >= 7
            text = " ".join(printed.text for printed in pages)
            assert "Precision (positive" in text or "Positive predictive" in text  # of a figure
            assert [number for number, count in numbers.items() if text.count(number) < count] == []
        assert page.locator("details[open], .table-parts").count() == 0


def test_print_splits_oversized_figures_and_tables(browser, clinical, tmp_path):
    def build_figure(width, height, font_size):
        text = f'<text style="font-size: {font_size}px" x="{width - 40}" y="{height - 9}">'
        svg = (
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}pt" height="{height}pt" '
            f'viewBox="0 0 {width} {height}">{text}corner{width}</text></svg>'
        )
        source = base64.b64encode(svg.encode()).decode()
        return f'<figure><img src="data:image/svg+xml;base64,{source}"/></figure>'

    sizes = [(540, 630, 8), (518, 482, 5), (432, 1500, 7), (1400, 900, 7)]
    cells = "".join(f"<td>value{index}x</td>" for index in range(40))
    table = f'<table class="results labels-1"><tr><td>Rowlabel</td>{cells}</tr></table>'
    main = "".join(build_figure(*size) for size in sizes) + f'<div class="scroll">{table}</div>'
    html = (clinical / "outputs/report.html").read_text("utf-8")
    (tmp_path / "outputs").mkdir()
    (tmp_path / "outputs/report.html").write_text(
        re.sub("(?s)<main>.*</main>", f"<main>{main}</main>", html), "utf-8"
    )
    with open_report(browser, tmp_path) as page:
        for paper in ("A4", "Letter"):
            pages = print_pages(page, paper)
            assert min(printed.min_font_size for printed in pages) >= 7
            text = " ".join(printed.text for printed in pages)
            assert all(f"corner{width}" in text for width, *_ in sizes)
            assert all(f"value{index}x" in text for index in range(40))
            assert text.count("Rowlabel") > 1
