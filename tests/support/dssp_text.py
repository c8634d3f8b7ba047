"""Classic DSSP files, formatted column by column from the format's description."""

COLUMN_TITLES = (
    "  #  RESIDUE AA STRUCTURE BP1 BP2  ACC     N-H-->O    O-->H-N    N-H-->O    O-->H-N"
    "    TCO  KAPPA ALPHA  PHI   PSI    X-CA   Y-CA   Z-CA "
)
EXTENDED_COLUMN_TITLES = COLUMN_TITLES + "           CHAIN AUTHCHAIN     NUMBER     RESNUM"
_NO_HYDROGEN_BONDS = "     0, 0.0" * 4


def format_residue_line(number, resnum, chain, aa, area, *, icode=" ", ss=" ", phi=-60.0, psi=-145.5):
    return (
        f"{number:5}{resnum:>5}{icode}{chain} {aa:2} {ss}{'':8}{0:4}{0:4} {area:4} {_NO_HYDROGEN_BONDS}"
        f"{0:8.3f}{360:6.1f}{360:6.1f}{phi:6.1f}{psi:6.1f}{0:7.1f}{0:7.1f}{0:7.1f}"
    )


def format_break_line(number, marker="!"):
    return format_residue_line(number, "", " ", marker, 0, phi=360, psi=360)


def format_dssp_file(
    lines, *, declared_count=None, date="31-MAR-05", titles=COLUMN_TITLES, version="NKI version 4.4.0"
):
    if declared_count is None:
        declared_count = sum(line[13] != "!" for line in lines)
    header = [
        f"==== Secondary Structure Definition by the program DSSP, {version} ==== DATE=2020-01-01",
        f"HEADER    {'TEST':40}{date}   1XYZ",
        f"{declared_count:5}  1  0  0  0 TOTAL NUMBER OF RESIDUES, NUMBER OF CHAINS",
        titles,
    ]
    return "\n".join([*header, *lines]) + "\n"


def make_dssp_text(*chains, **header_options):
    """Each chain is (sequence, areas); their ids are A, B, ... A "!" in a sequence is a chain break."""
    lines = []
    for chain_id, (sequence, areas) in zip("ABCDEFGH", chains, strict=False):
        if lines:
            lines.append(format_break_line(len(lines) + 1, "!*"))
        remaining_areas = iter(areas)
        for resnum, aa in enumerate(sequence, 1):
            number = len(lines) + 1
            if aa == "!":
                lines.append(format_break_line(number))
            else:
                lines.append(format_residue_line(number, resnum, chain_id, aa, next(remaining_areas)))
    return format_dssp_file(lines, **header_options)
