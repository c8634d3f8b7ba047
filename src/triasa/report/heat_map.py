"""Each residue's 21 × 21 map of HOA: as a figure, and as data for the page's interactive map."""

from typing import Any

import numpy as np
from matplotlib.colors import LinearSegmentedColormap, Normalize, to_hex
from matplotlib.figure import Figure

from triasa.core.contexts import AMINO_ACIDS
from triasa.core.entry_ids import parse_pdb_id
from triasa.core.scales import THREE_LETTER
from triasa.plotting.style import AREA_BIN, BLUE, GREY, ORANGE, PALE_BLUE, TEXT_COLOUR, create_panel_grid
from triasa.report.figures import ESA_BY_RESIDUE, STRUCTURE_NAMES
from triasa.report.queries import Row, Rows

NEIGHBOURS = "GASTNDQEKRHPCMVILFYW."  # small, polar, charged, hydrophobic, absent
_RATIO_RANGE = (0.5, 1.5)  # of HOA / ESA
_COLOUR_MAP = LinearSegmentedColormap.from_list("hoa", [BLUE, PALE_BLUE, "#faf8f3", ORANGE, "#8f3b00"])


def format_witness(row: Row) -> str:
    return f"{row['entry_id']} {row['chain']}{':' if row['chain'] else ''}{row['resnum']}{row['icode']}"


def get_witness_url(row: Row) -> str | None:
    """The URL of the witness's entry at the RCSB PDB, or None if `entry_id` is not a PDB id."""
    pdb_id = parse_pdb_id(row["entry_id"])
    return pdb_id and f"https://www.rcsb.org/structure/{pdb_id.upper()}"


def draw_heat_maps(contexts: Rows, min_count: int, residues: str = AMINO_ACIDS) -> Figure:
    figure, panels = create_panel_grid(len(residues), min(len(residues), 5), (3.1, 3.25), footer=0.8)
    for axes, aa in zip(panels, residues, strict=True):
        ratios, counts = np.full((2, len(NEIGHBOURS), len(NEIGHBOURS)), np.nan)
        for row in contexts:
            if row["context"][1] == aa:
                cell = NEIGHBOURS.index(row["context"][0]), NEIGHBOURS.index(row["context"][2])
                ratios[cell], counts[cell] = row["hoa"] / ESA_BY_RESIDUE[aa], row["n"]
        image = axes.imshow(
            ratios, _COLOUR_MAP, Normalize(*_RATIO_RANGE), interpolation="none", aspect="auto"
        )
        axes.plot(*np.nonzero(counts <= min_count)[::-1], ".", color=TEXT_COLOUR, markersize=1.5)
        # Letters as plain text: 840 ticks take seconds to lay out.
        for index, letter in enumerate(NEIGHBOURS):
            axes.text(index, len(NEIGHBOURS) + 0.6, letter, ha="center", fontsize=7)
            axes.text(-1.2, index, letter, ha="center", va="center", fontsize=7)
        axes.set(xticks=[], yticks=[], title=THREE_LETTER[aa], facecolor=GREY)
        axes.set_xlabel("Next residue", labelpad=14)
        axes.set_ylabel("Previous residue", labelpad=14)
    label = f"HOA ÷ ESA. A dot marks {min_count} observations or fewer, and grey none."
    colour_bar_axes = figure.add_axes(
        (0.35, 0.56 / figure.get_figheight(), 0.3, 0.13 / figure.get_figheight())
    )
    figure.colorbar(image, colour_bar_axes, orientation="horizontal", label=label, extend="both")
    return figure


def build_explorer_data(contexts: Rows, min_count: int, initial_context: str) -> dict[str, Any]:
    """The JSON input of templates/explorer.js."""
    column_names = ("n", "hoa", "runner_up", "max_asa", "source", "ss", "checked", "histogram")
    return {
        "neighbours": NEIGHBOURS,
        "residueNames": THREE_LETTER,
        "esa": ESA_BY_RESIDUE,
        "structureNames": STRUCTURE_NAMES,
        "initialContext": initial_context,
        "minCount": min_count,
        "binWidth": AREA_BIN,
        "ratioRange": _RATIO_RANGE,
        "colourRamp": [to_hex(colour) for colour in _COLOUR_MAP(np.linspace(0, 1, 51))],
        "colours": {"blue": BLUE, "orange": ORANGE, "grey": GREY, "textColour": TEXT_COLOUR},
        "fields": [*column_names, "witness", "url"],
        "contexts": {
            row["context"]: [*(row[name] for name in column_names), format_witness(row), get_witness_url(row)]
            for row in contexts
        },
    }
