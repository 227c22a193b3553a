"""The report, as a browser shows it. No test here may run the pipeline."""

import io
import re

import pypdf
import pytest

from tests.support.browser import launch_browser, list_link_targets, open_report
from tests.support.projects import read_ledger
from tests.support.reports import build_study


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    return build_study(tmp_path_factory)


@pytest.fixture(scope="module")
def browser(program, study, rich):
    with launch_browser(program) as chromium:
        yield chromium


def search_ledger(page, query):
    page.fill("#search", query)
    return page.locator("#rows tr").all_inner_texts()


@pytest.mark.parametrize("width", [390, 1200])
def test_the_first_screen_has_the_outcome_the_leader_and_the_verdict(browser, study, width):
    displays = read_ledger(study, "display")
    with open_report(browser, study, width) as page:
        box = page.locator(".verdict").bounding_box()
        assert box["y"] + box["height"] < 800
        assert re.search("“died”.*n = 400", page.inner_text(".study"))
        lead = page.inner_text(".lead")
        assert f"Strong had the highest AP, {displays['strong_ap']}" in lead
        margin = [displays[f"strong_minus_fair_ap{part}"] for part in ("", "_high", "_low")]
        assert "Fair minus Strong, was −{} (95% CI −{} to −{})".format(*margin) in lead
        assert page.inner_text(".verdict").startswith("Audit passed.")
        assert page.inner_text("#caveats + p").startswith("None")


def test_the_navigation_stays_in_view_and_every_link_leads_to_a_file(browser, study):
    with open_report(browser, study) as page:
        for name in ("Seaside clinic", "Across data sets", "Subgroups"):
            page.locator("nav").get_by_text(name).click()
            assert page.locator("nav").bounding_box()["y"] == pytest.approx(0, abs=1)
            assert 30 < page.locator("h2", has_text=name).bounding_box()["y"] < 100
    files = list_link_targets(study)
    assert all(file.is_file() for file in files)
    for name in ("figure.pdf", "datasets/other/table.docx", "audit.json"):
        assert study / "outputs" / name in files


def test_navigation_wraps_without_clipping_links_or_covering_the_target(browser, study):
    with open_report(browser, study, 1280) as page:
        navigation = page.locator("nav")
        page.locator("nav a").evaluate_all("all => all.forEach(a => a.append(' (derivation set)'))")
        assert navigation.evaluate("nav => nav.scrollWidth <= nav.clientWidth")
        navigation.get_by_text("Subgroups").click()
        navigation_height = navigation.bounding_box()["height"]
        assert page.locator("h2", has_text="Subgroups").bounding_box()["y"] >= navigation_height


def test_copied_tables_keep_their_columns_and_buttons_copy_the_words(browser, study):
    read_clipboard = "navigator.clipboard.readText()"
    with open_report(browser, study) as page:
        assert page.locator("main table button").count() == 0
        page.locator("details").evaluate_all("all => all.forEach(one => one.open = true)")
        for table in page.locator("main table").all():
            table.evaluate("table => getSelection().selectAllChildren(table)")
            page.keyboard.press("Control+c")
            cells = [row.locator("th, td").all_inner_texts() for row in table.locator("tr").all()]
            assert [
                line.split("\t") for line in page.evaluate(read_clipboard).splitlines()
            ] == cells
        for button, source in (("Copy caption", "figcaption"), ("Copy methods", "p.methods")):
            element = page.get_by_text(button).first.element_handle()
            element.click()
            page.wait_for_function("button => button.textContent == 'Copied'", arg=element)
            assert page.evaluate(read_clipboard) == page.text_content(source)


def test_on_a_phone_no_interval_breaks_and_the_page_fits(browser, rich):
    with open_report(browser, rich, 390) as page:
        assert page.evaluate("document.documentElement.scrollWidth") <= 390
        assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
        assert "_net $2 <b>5%</b>" in page.inner_text("figcaption")
        vertical_offsets = page.locator("[data-id$=_low]").evaluate_all(
            "lows => lows.map(low => low.nextElementSibling.getBoundingClientRect().top"
            " - low.getBoundingClientRect().top)"
        )
        assert set(vertical_offsets) == {0}


def test_print_has_the_findings_whole_and_no_ledger(browser, study):
    with open_report(browser, study) as page:
        numbers = page.locator("main .number").all_inner_texts()
        pages = pypdf.PdfReader(io.BytesIO(page.pdf(format="A4"))).pages
    text = " ".join(" ".join(page.extract_text() for page in pages).split())
    assert len(pages) < 10
    assert [number for number in numbers if number not in text] == []
    assert not re.search(r"(?<!95)% CI|Search by|Copy caption", text)
    assert "prledger audit bundle.zip" in text


def test_search_knows_words_accents_synonyms_and_titles(browser, study):
    displays = read_ledger(study, "display")
    with open_report(browser, study) as page:
        for query, start in (
            ("male", "sex=Male"),
            ("Ile-de-France", "region=Île-de-France"),
            ("seaside", "other."),
            ("PPV strong", "strong_precision"),
        ):
            matches = search_ledger(page, query)
            assert matches
            assert all(start in match for match in matches), query
        limits = (displays[f"fair_ap{part}"] for part in ("", "_low", "_high"))
        assert search_ledger(page, "fair_ap")[0].startswith(
            "fair_ap\t{} ({} to {})".format(*limits)
        )


def test_back_restores_both_the_box_and_the_list(browser, study):
    with open_report(browser, study) as page:
        before = search_ledger(page, "male")
        page.goto((study / "outputs/figure.svg").as_uri())
        page.go_back()
        assert page.input_value("#search") == "male"
        assert page.locator("#rows tr").all_inner_texts() == before


def test_a_number_explains_itself_and_dragging_leaves_the_dialog_open(browser, study):
    with open_report(browser, study) as page:
        page.click(".lead [data-id=strong_ap]")
        for fact in (repr(read_ledger(study)["strong_ap"]), "of Strong", "stats.csv", "recomputes"):
            assert fact in page.inner_text("dialog")
        page.hover("dd")
        page.mouse.down()
        page.mouse.move(5, 700)
        page.mouse.up()
        assert page.is_visible("dialog")
        page.mouse.click(5, 700)
        assert not page.is_visible("dialog")


def test_the_keyboard_reaches_any_number_in_few_tab_stops(browser, study):
    with open_report(browser, study) as page:
        assert page.locator("main .number").count() > 800
        assert page.locator("a, button, input, [tabindex='0']").count() < 200
        search_ledger(page, "fair_ap")
        for key in ("Tab", "ArrowDown", "Enter"):
            page.keyboard.press(key)
        assert page.inner_text("dd") == "fair_ap_low"


def test_the_report_and_the_terminal_name_the_files_for_the_journal(browser, rich):
    with open_report(browser, rich) as page:
        names = page.locator(".submission a").all_inner_texts()
    assert {"overview.tiff", "table.docx", "captions.md", "methods.md"} <= set(names)
    assert {"figure.tiff", "overview.png", "table.md"}.isdisjoint(names)
    summary = (rich / ".prledger/build/summary.txt").read_text("utf-8")
    assert f"For the journal, from outputs/: {', '.join(names)}, bundle.zip." in summary
