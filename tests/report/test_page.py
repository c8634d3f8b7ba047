"""The page and the figures as files."""

import json
import re
import shutil
from html.parser import HTMLParser
from xml.etree import ElementTree

import matplotlib
import pandas as pd
import pytest
from typer.testing import CliRunner

import triasa
from triasa.cli.app import app
from triasa.core.errors import InputError, UsageError
from triasa.core.scales import THREE_LETTER
from triasa.report.distribution import draw_context_histograms, write_context_plot


class ReportPage(HTMLParser):
    def __init__(self, database, directory):
        super().__init__()
        database.report(directory / "report.html")
        self.html = (directory / "report.html").read_text(encoding="utf-8")
        self.tags, self.text_parts = [], []
        self.feed(self.html)
        self.text = " ".join("".join(self.text_parts).split())

    def handle_starttag(self, tag, attrs):
        self.tags.append((tag, dict(attrs)))

    def handle_data(self, data):
        if self.cdata_elem is None:
            self.text_parts.append(data)

    def get_attribute_values(self, attribute):
        return [attrs[attribute] for _, attrs in self.tags if attribute in attrs]


@pytest.fixture(scope="module")
def page(database, tmp_path_factory):
    return ReportPage(database, tmp_path_factory.mktemp("page"))


def test_page_links_only_to_anchors_and_pdb_entries(page):
    ids = page.get_attribute_values("id")
    assert len(ids) == len(set(ids))
    references = (
        page.get_attribute_values("href")
        + page.get_attribute_values("xlink:href")
        + re.findall(r"url\((.*?)\)", page.html)
    )
    external_links = [link for link in references if link[1:] not in ids and link != "data:,"]
    assert external_links and all(
        re.fullmatch(r"https://www.rcsb.org/structure/1A\d\d", link) for link in external_links
    )
    assert not page.get_attribute_values("src")


def test_page_text_matches_views(page, database):
    top = database.table("esa_comparison").nlargest(1, "percent_above").iloc[0]
    assert f"{top.percent_above:.1f}% of {THREE_LETTER[top.aa]} observations exceed" in page.text
    assert "in 7 complexes" in page.text
    assert "Going from 12 to 23 entries" in page.text
    assert not re.search(r"\b(nan|None|inf)\b", page.text)


def test_page_is_independent_of_matplotlib_settings(page, database, tmp_path):
    with matplotlib.rc_context({"axes.facecolor": "black", "font.size": 30}):
        assert ReportPage(database, tmp_path).html == page.html
        assert matplotlib.rcParams["font.size"] == 30


def build_entry(sequence, asa, **columns):
    return pd.DataFrame({"entry_id": "a", "aa": list(sequence), "asa": asa, **columns})


@pytest.mark.parametrize(
    ("rows", "options", "expected_messages"),
    [
        (None, {}, ["This database is empty"]),
        (build_entry("GAG", 5), {"nmr": ["a"]}, ["No residue of this database counts", "not X-ray"]),
        (
            build_entry("G", 0),
            {},
            [
                "This database is small",
                "needs protein-DNA complexes",
                "No witness has a secondary structure",
                "has a chain of 40 residues or more",
                "No context with more than 30 observations",
                "No residue was rejected",
            ],
        ),
        (
            build_entry("GAG", 0, binds_dna=1),
            {},
            ["3 residues bind DNA and 0 do not", "too little for an interval"],
        ),
        (
            build_entry("GAG", 0, binds_dna=1),
            {"floor": 0, "min_count": 0, "fallback": "none"},
            ["protein-DNA complexes"],
        ),
    ],
)
def test_page_reports_missing_data(build_database, tmp_path, rows, options, expected_messages):
    text = ReportPage(build_database(rows, **options), tmp_path).text
    assert [message for message in expected_messages if message not in text] == []
    assert not re.search(r"\b(nan|None|inf)\b", text)


def test_markup_in_names_is_escaped(markup_database, markup, tmp_path):
    page = ReportPage(markup_database, tmp_path)
    assert markup in page.text and "<b>&.duckdb" in page.text
    assert [tag for tag, _ in page.tags if tag in ("img", "script")] == ["script", "script"]
    data = json.loads(re.search(r'id="data">(.*?)</script>', page.html)[1])
    witness = dict(zip(data["fields"], data["contexts"]["AAA"], strict=True))
    assert witness["witness"].startswith(markup) and witness["url"] is None


def test_report_command_saves_every_figure(database, tmp_path):
    arguments = [
        "report",
        "--db",
        database.path,
        "-o",
        tmp_path / "r.html",
        "--figures",
        tmp_path / "figures",
    ]
    assert CliRunner().invoke(app, list(map(str, arguments))).exit_code == 0
    texts = {
        path.name: "".join(ElementTree.parse(path).getroot().itertext())
        for path in (tmp_path / "figures").iterdir()
    }
    assert {name.removesuffix(".svg") for name in texts} == {
        *("hoa_histogram", "esa_comparison", "witness_structure", "dna_enrichment", "burial_by_length"),
        *("burial_by_class", "coverage", "hoa_growth", "heat_maps", "context_histogram"),
        *("hpa_comparison", "reference_stability"),
    }
    assert "tripeptide" in texts["coverage.svg"]
    assert "Gln" in texts["heat_maps.svg"] and "Trp" in texts["hoa_histogram.svg"]


@pytest.mark.parametrize(
    ("output", "options", "cause"),
    [
        ("report.pdf", {}, "must end in .html"),
        ("database.html", {}, "it is an input"),
        ("report.html", {"figures": "database.html"}, "must be a directory"),
        ("report.html", {"figures": "report.html"}, "must be a directory"),
    ],
)
def test_invalid_output_path_is_rejected_without_writing(database, tmp_path, output, options, cause):
    database_copy = triasa.connect(shutil.copy(database.path, tmp_path / "database.html"))
    with pytest.raises(UsageError, match=cause):
        database_copy.report(tmp_path / output, **{key: tmp_path / name for key, name in options.items()})
    assert [path.name for path in tmp_path.iterdir()] == ["database.html"]
    assert database_copy.status() == database.status()


def test_context_plot_shows_context_and_residue_histograms(build_database):
    database = build_database(build_entry("QSGQSGASA", [0, 3, 0, 0, 141, 0, 0, 7, 0]))
    with database.reading() as connection:
        observed_axes, unobserved_axes = draw_context_histograms(
            connection, ["Gln-Ser-Gly", "www", "QSG"]
        ).axes
    context_steps, residue_steps = (patch.get_data() for patch in observed_axes.patches)
    assert {
        edge: percent
        for edge, percent in zip(context_steps.edges, context_steps.values, strict=False)
        if percent
    } == {
        0: 50,
        140: 50,
    }
    assert list(residue_steps.edges[residue_steps.values.nonzero()]) == [0, 5, 140]
    assert [line.get_xdata()[0] for line in observed_axes.lines] == [117.2, 141]
    assert unobserved_axes.texts[0].get_text() == "Never observed"


def test_write_context_plot_validates_arguments(database, tmp_path):
    def write_plot(contexts, file_name):
        with database.reading() as connection:
            write_context_plot(connection, database.path, contexts, tmp_path / file_name)

    with pytest.raises(InputError, match="no observation of CCC"):
        write_plot(["CCC"], "plot.png")
    with pytest.raises(UsageError, match="from 1 to 24 contexts, got 40"):
        write_plot([a + aa + "A" for a in "AG" for aa in "ACDEFGHIKLMNPQRSTVWY"], "plot.png")
    with pytest.raises(UsageError, match="must end in"):
        write_plot(["QSG"], "plot.doc")
    assert not any(tmp_path.iterdir())
    write_plot(["QSG"], "plot.png")
    assert (tmp_path / "plot.png").read_bytes().startswith(b"\x89PNG")
