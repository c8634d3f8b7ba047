"""`triasa predict`."""

from pathlib import Path
from typing import Annotated

import typer

from triasa.cli.messages import print_message
from triasa.cli.model_options import (
    EncoderOption,
    ModelOption,
    ModelReferenceOption,
    ModelThresholdOption,
    ProfilesOption,
    SearchOption,
    SearchWithOption,
    start_predictor,
)
from triasa.cli.options import FormatOption, OutputOption
from triasa.core.errors import InputError


def run_predict_command(
    fasta: Annotated[Path, typer.Argument(metavar="FASTA", help="Protein sequences.")],
    model: ModelOption = None,
    reference: ModelReferenceOption = None,
    threshold: ModelThresholdOption = None,
    profiles: ProfilesOption = None,
    search: SearchOption = None,
    search_with: SearchWithOption = None,
    encoder: EncoderOption = None,
    plot: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Draw the first sequences, as .png, .svg or .pdf.")
    ] = None,
    structure: Annotated[Path | None, typer.Option(metavar="FILE", help="The structure for --paint.")] = None,
    paint: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Copy --structure here, with the prediction as its B-factors."),
    ] = None,
    format: FormatOption = None,
    output: OutputOption = None,
) -> None:
    """Predict each residue's accessibility and secondary structure from sequence.

    Example: triasa predict sequences.fasta -o predicted.csv
    """
    from triasa.api.models import list_input_paths
    from triasa.api.prediction_output import write_predictions

    skipped_count = 0

    def report_skipped_record(error: InputError) -> None:
        nonlocal skipped_count
        skipped_count += 1
        print_message(f"Skipped {error}")

    with start_predictor(model, reference, threshold, profiles, search, search_with, encoder) as session:
        predictor, progress = session
        summary = write_predictions(
            predictor,
            fasta,
            output=output,
            format=format,
            plot_path=plot,
            structure_path=structure,
            paint_path=paint,
            input_paths=list_input_paths(
                fasta, reference, search, structure, profiles, predictor.model.directory
            ),
            on_error=report_skipped_record,
            progress=progress,
        )
    if summary.plot_limit:
        print_message(f"{plot} shows the first {summary.plot_limit} sequences.")
    if paint:
        print_message(
            f"{paint} has {summary.painted_column} as the B-factor of "
            f"{summary.painted_residue_count:,} residues."
        )
    if skipped_count:
        raise typer.Exit(1)
