"""`triasa evaluate`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from triasa.cli.messages import print_compile_notice, print_message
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


def run_evaluate_command(
    labels_path: Annotated[
        Path,
        typer.Argument(
            metavar="LABELS",
            help="A data set, a structure, a DSSP file, or a table of id, aa and asa, rsa or exposed.",
        ),
    ],
    model: ModelOption = None,
    reference: ModelReferenceOption = None,
    threshold: ModelThresholdOption = None,
    split: Annotated[
        Literal["test", "validation", "train"], typer.Option(help="The split of a data set to score.")
    ] = "test",
    by_residue: Annotated[bool, typer.Option("--by-residue", help="Score each amino acid too.")] = False,
    profiles: ProfilesOption = None,
    search: SearchOption = None,
    search_with: SearchWithOption = None,
    encoder: EncoderOption = None,
    chain: Annotated[
        list[str] | None,
        typer.Option(metavar="ID", help="Measure only this chain of a structure, on its own."),
    ] = None,
    paint: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help="Copy the structure here, with B-factor 1 where correct and 0 elsewhere."
        ),
    ] = None,
    format: FormatOption = None,
    output: OutputOption = None,
) -> None:
    """Score a model against known accessibility, with 95% intervals.

    Example: triasa evaluate blind-set.tsv --model balanced --reference tien --threshold 0.2
    """
    from triasa.api.evaluate import write_scores
    from triasa.api.models import list_input_paths

    with start_predictor(model, reference, threshold, profiles, search, search_with, encoder) as session:
        predictor, progress = session
        summary = write_scores(
            predictor,
            labels_path,
            split=split,
            by_residue=by_residue,
            chains=chain,
            output=output,
            format=format,
            paint_path=paint,
            input_paths=list_input_paths(labels_path, reference, search, profiles, predictor.model.directory),
            on_compile=print_compile_notice,
            progress=progress,
        )
    if not predictor.supports_cutoff:
        print_message(
            f"The model classified residues at its own cut-off, {predictor.describe_trained_cutoff()}."
        )
    if summary.training_chain_count:
        print_message(
            f"The model was trained on {summary.training_chain_count:,} of these {summary.chain_count:,} "
            "chains, so the scores are optimistic."
        )
