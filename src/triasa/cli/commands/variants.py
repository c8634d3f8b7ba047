"""`triasa variants`."""

from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from triasa.cli.measuring import print_reference, start_measurement
from triasa.cli.messages import print_message
from triasa.cli.options import (
    AssemblyOption,
    FormatOption,
    IncludeOption,
    JobsOption,
    MeasuredReferenceOption,
    OutputOption,
    OverrideOption,
    ProbeRadiusOption,
    RadiiOption,
    ShieldOption,
    ThresholdOption,
)
from triasa.core.defaults import EXPOSURE_THRESHOLD, PROBE_RADIUS


def _create_column_option(content: str) -> Any:
    return typer.Option(metavar="NAME", help=f"The column of {content}, if it is not recognised.")


def run_variants_command(
    table: Annotated[
        Path, typer.Argument(metavar="TABLE", help="Mutations such as L99A, A:L99A or p.Leu99Ala.")
    ],
    structures: Annotated[
        list[Path],
        typer.Option("--structures", metavar="PATH...", help="Structures, directories or archives."),
    ],
    # An option takes one value, so the other paths in `--structures *.pdb` arrive as arguments.
    further_structures: Annotated[list[Path] | None, typer.Argument(metavar="PATH", hidden=True)] = None,
    numbering: Annotated[
        Literal["author", "uniprot", "sequence"],
        typer.Option(case_sensitive=False, help="What the table's positions refer to."),
    ] = "author",
    sequence: Annotated[
        Path | None, typer.Option(metavar="FASTA", help="The sequences for --numbering sequence.")
    ] = None,
    id_column: Annotated[str | None, _create_column_option("structure ids")] = None,
    chain_column: Annotated[str | None, _create_column_option("chain ids")] = None,
    mutation_column: Annotated[str | None, _create_column_option("mutations")] = None,
    wild_type_column: Annotated[str | None, _create_column_option("wild-type residues")] = None,
    position_column: Annotated[str | None, _create_column_option("positions")] = None,
    mutant_column: Annotated[str | None, _create_column_option("new residues")] = None,
    reference: MeasuredReferenceOption = None,
    override: OverrideOption = None,
    assembly: AssemblyOption = None,
    shield: ShieldOption = None,
    radii: RadiiOption = "dssp",
    probe_radius: ProbeRadiusOption = PROBE_RADIUS,
    include: IncludeOption = None,
    threshold: ThresholdOption = EXPOSURE_THRESHOLD,
    plot: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Plot a score against RSA, as .png, .svg or .pdf.")
    ] = None,
    score: Annotated[
        str | None, typer.Option(metavar="NAME", help="The column to plot, if several hold numbers.")
    ] = None,
    jobs: JobsOption = None,
    format: FormatOption = None,
    output: OutputOption = None,
) -> None:
    """Annotate a table of mutations with the accessibility of each site.

    Example: triasa variants mutations.csv --structures structures/ -o annotated.csv
    """
    from triasa.api.rsa_columns import RsaColumns
    from triasa.api.variant_annotation import VariantAnnotation, read_mutation_table
    from triasa.files.outputs import check_output_paths
    from triasa.formats.tables.mutation_table import MutationColumns
    from triasa.formats.tables.writer import resolve_output_format, write_table
    from triasa.measurement.options import MeasurementOptions

    is_typed_format = resolve_output_format(output, format) in ("json", "parquet")
    options = MeasurementOptions.parse_arguments(assembly, shield, radii, probe_radius)
    rsa_columns = RsaColumns(options, reference, override, include, threshold)
    structure_paths = [*structures, *(further_structures or [])]
    input_paths: list[Path | str] = [
        table,
        *structure_paths,
        *rsa_columns.input_paths,
        *([sequence] if sequence else []),
    ]
    check_output_paths([output, plot], input_paths)
    columns = MutationColumns(
        id_column, chain_column, mutation_column, wild_type_column, position_column, mutant_column
    )
    annotation = VariantAnnotation(
        read_mutation_table(table, columns), rsa_columns, numbering, sequence, plot, score
    )
    with start_measurement(structure_paths, options, jobs) as run:
        write_table(annotation.annotate_table(run, is_typed_format), output, format, input_paths)
        print_reference(rsa_columns.label)
        for message in annotation.notes + annotation.warnings:
            print_message(message)
