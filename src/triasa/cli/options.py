"""Options that several commands share."""

from pathlib import Path
from typing import Annotated, Literal

import typer

DEFAULT_DATABASE = Path("triasa.duckdb")
_REFERENCE_HELP = (
    "hoa, hpa, ahmad, tien, tien-empirical, sander, miller, rose, chothia, naccess, "
    "or the path of a release, a database or a table."
)

DatabaseOption = Annotated[
    Path | None,
    typer.Option(
        "--db", envvar="TRIASA_DB", metavar="FILE", help=f"The database.  [default: {DEFAULT_DATABASE}]"
    ),
]
FormatOption = Annotated[
    Literal["table", "csv", "tsv", "json"] | None,
    typer.Option("--format", case_sensitive=False, help="How to print the table."),
]
OutputOption = Annotated[
    Path | None,
    typer.Option("--output", "-o", metavar="FILE", help="Write to a .csv, .tsv, .json or .parquet file."),
]
ReferenceOption = Annotated[
    str,
    typer.Option(
        "--reference",
        metavar="NAME|PATH",
        help=_REFERENCE_HELP,
    ),
]
OverrideOption = Annotated[
    Path | None, typer.Option(metavar="FILE", help="A table of max_asa for single contexts or residues.")
]
JobsOption = Annotated[
    int | None, typer.Option(min=1, metavar="N", help="Worker processes; one per core by default.")
]
OutputDirectoryOption = Annotated[
    Path, typer.Option("--output", "-o", metavar="DIR", help="The output directory.")
]

AssemblyOption = Annotated[
    str | None, typer.Option("--assembly", metavar="ID", help="Build this biological assembly, such as 1.")
]
ShieldOption = Annotated[
    list[str] | None,
    typer.Option("--shield", metavar="KIND,...", help="What shields besides protein: nucleic, ligands."),
]
RadiiOption = Annotated[
    Literal["dssp", "naccess", "protor"],
    typer.Option("--radii", case_sensitive=False, help="The set of atomic radii."),
]
ProbeRadiusOption = Annotated[float, typer.Option("--probe-radius", metavar="R", help="In Å.")]
ChainOption = Annotated[
    list[str] | None,
    typer.Option("--chain", metavar="ID", help="Measure this chain alone. Repeatable, or A,B."),
]
IncludeOption = Annotated[
    list[str] | None,
    typer.Option(
        "--include",
        metavar="GROUP,...",
        help="Further columns: side_chain, polarity, torsions, confidence, burial, ids.",
    ),
]
ThresholdOption = Annotated[
    float, typer.Option("--threshold", metavar="RSA", help="A residue is exposed from this RSA.")
]
MeasuredReferenceOption = Annotated[
    str | None,
    typer.Option(
        "--reference",
        metavar="NAME|PATH",
        help=f"{_REFERENCE_HELP}  [default: hoa; naccess with --radii naccess]",
    ),
]
