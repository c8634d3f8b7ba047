"""The page's interactions, in the Chromium found on PATH, offline."""

import shutil
from xml.etree import ElementTree

import matplotlib.image
import pytest

pytestmark = pytest.mark.external


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    chromium = shutil.which("chromium")
    assert chromium, "chromium is not on PATH"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture(scope="module")
def report_path(database, tmp_path_factory):
    path = tmp_path_factory.mktemp("browser") / "report.html"
    database.report(path)
    return path


@pytest.fixture
def open_page(browser):
    """Opens a page. The test fails on any script error, policy violation or network request."""
    context, errors = browser.new_context(offline=True), []

    def open_path(path, width=1280):
        page = context.new_page()
        page.set_viewport_size({"width": width, "height": 900})
        page.on("pageerror", lambda error: errors.append(str(error)))
        page.on("console", lambda message: errors.append(message.text))
        page.on(
            "request",
            lambda request: request.url.startswith((path.as_uri(), "blob:")) or errors.append(request.url),
        )
        page.goto(path.as_uri())
        return page

    yield open_path
    context.close()
    assert errors == []


def locate_cell(page, context):
    return page.locator(f'#plot-heat_map [data-context="{context}"]')


def test_hover_shows_tooltip_and_click_shows_link(open_page, report_path, database):
    page, [row] = open_page(report_path), database.hoa("GAQ").to_dict("records")
    witness = f"{row['entry_id']} {row['chain']}:{row['resnum']}"
    page.get_by_role("button", name="Ala").click()
    assert page.locator("#plot-heat_map [data-context]").count() == 441
    locate_cell(page, "GAQ").hover()
    assert page.inner_text("#tooltip").splitlines() == [
        "Gly-Ala-Gln (GAQ)",
        f"HOA {row['hoa']:g} Å², n = {row['n']}",
        f"Witness {witness}",
    ]
    locate_cell(page, "GAQ").click()
    link = page.locator("#details").get_by_role("link", name=witness)
    assert link.get_attribute("href") == f"https://www.rcsb.org/structure/{row['entry_id'].upper()}"
    assert f"GAQ, n = {row['n']}" in page.text_content("#plot-context_histogram")
    [rare_context] = database.hoa("WAG").to_dict("records")
    assert rare_context["source"] == "tripeptide"
    locate_cell(page, "WAG").click()
    assert f"{rare_context['max_asa']:g} Å², the lower quartile" in page.inner_text("#details")
    locate_cell(page, "CAC").hover()
    assert "Never observed" in page.inner_text("#tooltip")
    page.hover("h1")
    assert page.is_hidden("#tooltip")


def test_search_arrow_keys_and_margin_links_select_context(open_page, report_path):
    page = open_page(report_path)
    for text, expected_context in {
        "ala-gly-ser": "AGS",
        ".mk": ".MK",
        "Q S G": "QSG",
        "Q.G": "QSG",
        "BZX": "QSG",
    }.items():
        page.fill("#search", text)
        assert page.inner_text("#details h3").endswith(f"({expected_context})")
    assert page.get_attribute("#search", "aria-invalid") == "true"
    for key, expected_context in {"ArrowLeft": "QSG", "ArrowRight": "QSA", "ArrowDown": "ESA"}.items():
        page.press("#plot-heat_map", key)
        assert page.inner_text("#details h3").endswith(f"({expected_context})")
    first_link = page.locator("#table-hoa_margins [data-context]").first
    first_link.click()
    assert page.inner_text("#details h3").endswith(f"({first_link.inner_text()})")
    assert page.get_attribute('[aria-pressed="true"]', "data-residue") == first_link.inner_text()[1]


def download_figure(page, name, format):
    with page.expect_download() as download:
        page.click(f'[data-save="{name}"][data-format="{format}"]')
    assert download.value.suggested_filename.endswith(f".{format}")
    return download.value.path()


@pytest.mark.parametrize(
    ("name", "label"),
    [
        ("heat_map", "Next residue"),
        ("context_histogram", "Every"),
        ("hoa_histogram", "Trp"),
        ("coverage", "observed"),
    ],
)
def test_figure_downloads_as_svg_and_png(open_page, report_path, name, label):
    page = open_page(report_path)
    assert label in "".join(ElementTree.parse(download_figure(page, name, "svg")).getroot().itertext())
    with download_figure(page, name, "png").open("rb") as file:
        pixels = matplotlib.image.imread(file)
    assert pixels.shape[1] == 2400 and 0.01 < (pixels[..., :3].min(axis=2) < 0.9).mean() < 0.9


@pytest.mark.parametrize(("width", "columns"), [(360, 2), (800, 4), (1400, 5)])
def test_page_fits_viewport(open_page, report_path, width, columns):
    page = open_page(report_path, width)
    page.fill("#search", "GS.")
    locate_cell(page, "GS.").hover()
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    tooltip = page.locator("#tooltip").bounding_box()
    assert tooltip["x"] >= 0 and tooltip["x"] + tooltip["width"] <= width
    assert len({panel.bounding_box()["x"] for panel in page.locator(".panels svg").all()}) == columns


def test_markup_in_entry_id_is_escaped(open_page, markup_database, markup, tmp_path):
    markup_database.report(tmp_path / "report.html")
    page = open_page(tmp_path / "report.html", 360)
    page.fill("#search", "AAA")
    locate_cell(page, "AAA").hover()
    for selector in ("#tooltip", "#details", "#table-hoa_margins"):
        assert markup in page.inner_text(selector)
    assert page.locator("img, #details a").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
