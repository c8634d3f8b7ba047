"""Singh & Ahmad's Tables 1 to 3 and Figure 7 on the corpus, by their rule.

Usage: python scripts/paper_tables.py

Rewrites the tables of docs/validation/paper.md, and docs/images/hoa.png.
"""

import re
import tempfile
from pathlib import Path
from statistics import fmean

import corpus
import triasa
from training_data import format_markdown_table
from triasa.core.scales import THREE_LETTER
from triasa.plotting.saving import save_figure
from triasa.plotting.style import apply_style
from triasa.report.figures import DNA_SCALES, STRUCTURE_NAMES
from triasa.report.heat_map import draw_heat_maps

DOCS_DIRECTORY = corpus.ROOT / "docs"
PAGE_PATH = DOCS_DIRECTORY / "validation" / "paper.md"
PAPER_RULE = {"min_count": 30, "max_resolution": 2.5, "floor": 0, "fallback": "esa"}

# The paper's Tables 1 and 2: percentage above ESA, Ala-X-Ala count, HOA, correlation.
PAPER_RESIDUES = {
    "A": (0.66, 8032, 120, 0.9873),
    "C": (0.10, 998, 120, 0.9200),
    "D": (3.45, 4567, 165, 0.9934),
    "E": (2.54, 4962, 201, 0.9917),
    "F": (0.15, 2453, 202, 0.9838),
    "G": (2.35, 5328, 96, 0.9857),
    "H": (0.62, 1849, 200, 0.9845),
    "I": (0.05, 4114, 167, 0.9843),
    "K": (0.76, 4192, 219, 0.9916),
    "L": (0.09, 7428, 173, 0.9885),
    "M": (0.36, 1554, 181, 0.9740),
    "N": (3.31, 2910, 176, 0.9895),
    "P": (0.45, 2528, 138, 0.9901),
    "Q": (1.22, 2810, 204, 0.9893),
    "R": (0.88, 3297, 280, 0.9895),
    "S": (1.91, 3694, 142, 0.9885),
    "T": (0.94, 3049, 149, 0.9891),
    "V": (0.15, 5704, 148, 0.9875),
    "W": (0.11, 889, 217, 0.9633),
    "Y": (0.20, 1857, 223, 0.9813),
}
# The paper's Table 3: witnesses and their percentage.
PAPER_WITNESSES = {
    "C": (2870, 33.00),
    "T": (2650, 30.40),
    "S": (1874, 21.50),
    "H": (672, 7.73),
    "G": (336, 3.86),
    "E": (271, 3.11),
    "B": (18, 0.21),
}


def read_view(database, view):
    return database.arrow(f"FROM {view}").to_pylist()


def format_table_1(comparison):
    return [
        {
            "Residue": THREE_LETTER[row["aa"]],
            "Paper (%)": f"{PAPER_RESIDUES[row['aa']][0]:.2f}",
            "Ours (%)": f"{row['percent_above']:.2f}",
            "Ours, inner (%)": f"{row['inner_percent_above']:.2f}",
        }
        for row in comparison
    ]


def format_table_2(comparison):
    return [
        {
            "Residue": THREE_LETTER[row["aa"]],
            "ESA": row["esa"],
            "Count, paper": f"{count:,}",
            "Count, ours": f"{row['ala_n']:,}",
            "HOA, paper": hoa,
            "HOA, ours": f"{row['ala_hoa']:.0f}",
            "Ours, any inner context": f"{row['inner_hoa']:.0f}",
            "r, paper": f"{correlation:.4f}",
            "r, ours": f"{row['correlation']:.4f}",
        }
        for row in comparison
        for _, count, hoa, correlation in [PAPER_RESIDUES[row["aa"]]]
    ]


def format_table_3(structures):
    return [
        {
            "Structure": STRUCTURE_NAMES[row["ss"]],
            "Paper": f"{paper[0]:,} ({paper[1]:.1f}%)" if paper else "not listed",
            "Ours": f"{row['witnesses']:,} ({row['witness_percent']:.1f}%)",
            "Ours, inner": f"{row['inner_witness_percent']:.1f}%",
            "All our observations": f"{row['percent']:.1f}%",
        }
        for row in structures
        for paper in [PAPER_WITNESSES.get(row["ss"])]
    ]


def format_size_row(name, residue_count, comparison, structures):
    _, _, areas, correlations = zip(*comparison, strict=True)
    return {
        "Data": name,
        "Residues (millions)": f"{residue_count / 1e6:.1f}",
        "Mean Ala-X-Ala HOA (Å²)": f"{fmean(areas):.0f}",
        "Mean r": f"{fmean(correlations):.3f}",
        "Witnesses in turns and bends (%)": f"{structures['T'] + structures['S']:.1f}",
        "In α-helices and strands (%)": f"{structures['H'] + structures['E']:.1f}",
    }


def summarise_database(database, name):
    comparison = [
        (row["percent_above"], row["ala_n"], row["ala_hoa"], row["correlation"])
        for row in read_view(database, "esa_comparison")
    ]
    structures = {row["ss"]: row["witness_percent"] for row in read_view(database, "witness_structure")}
    return format_size_row(name, database.status()["observations"], comparison, structures)


def format_interval(format_spec, *values):
    return "{} ({} to {})".format(*(format(value, format_spec) for value in values)).replace("-", "−")


def format_dna_bins(enrichment):
    table = {}
    for scale, (label, _) in DNA_SCALES.items():
        for row in (row for row in enrichment if row["scale"] == scale):
            low = row["percent_from"]
            cells = table.setdefault(
                low, {"Exposure (%)": f"{low}–{low + 10}" if low < 90 else "90 and above"}
            )
            cells[label] = format_interval("+.1f", row["difference"], row["low"], row["high"])
    return list(table.values())


def format_dna_separation(database, resolution_label):
    return [
        {
            "Entries": resolution_label,
            "Complexes": row["complexes"],
            "Binding, other": f"{row['binding']:,}, {row['other']:,}",
            "Scale": DNA_SCALES[row["scale"]][0],
            "Separation": format_interval(".1f", row["separation"], row["low"], row["high"]),
            "HOA's gain over it": format_interval(
                "+.1f", row["hoa_gain"], row["hoa_gain_low"], row["hoa_gain_high"]
            )
            * (row["scale"] != "hoa"),
        }
        for row in read_view(database, "dna_separation")
    ]


def main(temporary_directory):
    database = triasa.connect(temporary_directory / "corpus.duckdb")
    database.settings(**PAPER_RULE)
    files, sizes = sorted(corpus.get_dssp_directory().iterdir()), []
    for step in (9, 3, 1):
        database.ingest(files[::step], metadata=corpus.DATA / "dssp" / "entries.csv")
        sizes.append(summarise_database(database, f"1/{step} of ours" if step > 1 else "Ours"))
    comparison = read_view(database, "esa_comparison")
    tables = {
        "table 1": format_table_1(comparison),
        "table 2": format_table_2(comparison),
        "table 3": format_table_3(read_view(database, "witness_structure")),
        "sizes": [
            *sizes,
            format_size_row(
                "Paper",
                8.9e6,
                PAPER_RESIDUES.values(),
                {ss: percent for ss, (_, percent) in PAPER_WITNESSES.items()},
            ),
        ],
    }
    print("DSSP files:", database.status())

    database.ingest(corpus.get_structure_directory())
    print("With the structures:", database.status())
    with apply_style():
        save_figure(
            draw_heat_maps(read_view(database, "hoa"), PAPER_RULE["min_count"], "GKL"),
            DOCS_DIRECTORY / "images" / "hoa.png",
            dpi=130,
        )
    tables["DNA bins"] = format_dna_bins(read_view(database, "dna_enrichment"))
    tables["DNA separation"] = format_dna_separation(database, "to 2.5 Å")
    database.settings(max_resolution=3.5)
    tables["DNA separation"] += format_dna_separation(database, "to 3.5 Å")

    text = PAGE_PATH.read_text(encoding="utf-8")
    for name, table in tables.items():
        text, match_count = re.subn(rf"(?<=<!-- {name} -->\n\n)(\|.*\n)*", format_markdown_table(table), text)
        assert match_count == 1, name
    PAGE_PATH.write_text(text, encoding="utf-8")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary_directory:
        main(Path(temporary_directory))
