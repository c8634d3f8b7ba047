"""`triasa train`."""

from pathlib import Path
from typing import Annotated

import typer

from triasa.cli.messages import print_message
from triasa.cli.model_options import (
    EncoderOption,
    ModelReferenceOption,
    ProfilesOption,
    SearchOption,
    SearchWithOption,
    show_model_progress,
)
from triasa.cli.options import OutputDirectoryOption


def run_train_command(
    model: Annotated[str, typer.Argument(metavar="MODEL", help="window, balanced, lookup, esm or esm-fast.")],
    dataset: Annotated[Path, typer.Argument(metavar="DATASET", help="A directory made by triasa dataset.")],
    output: OutputDirectoryOption,
    reference: ModelReferenceOption = None,
    threshold: Annotated[
        float | None, typer.Option(metavar="RSA", help="For balanced: the RSA cut-off.  [default: 0.25]")
    ] = None,
    profiles: ProfilesOption = None,
    search: SearchOption = None,
    search_with: SearchWithOption = None,
    features: Annotated[
        str | None,
        typer.Option(help="For balanced: some of profile,templates,ss,length (the default),atchley,shape."),
    ] = None,
    hidden: Annotated[int | None, typer.Option(min=1, max=4096, help="Hidden units; 3 for window.")] = None,
    epochs: Annotated[int | None, typer.Option(min=1, help="Passes over the training chains.")] = None,
    seed: Annotated[int | None, typer.Option(min=0, help="For the initial weights and shuffling.")] = None,
    encoder: EncoderOption = None,
    cache: Annotated[
        Path | None, typer.Option(metavar="DIR", help="For the esm models: cache embeddings here.")
    ] = None,
) -> None:
    """Train a model on a data set.

    Example: triasa train window chains -o my-model --reference tien
    """
    from triasa.api.train import write_trained_model

    with show_model_progress("Training") as (progress, download_progress):
        write_trained_model(
            model,
            dataset,
            output,
            reference=reference,
            profiles=profiles,
            search=search,
            search_with=search_with,
            progress=progress,
            download_progress=download_progress,
            threshold=threshold,
            features=None if features is None else features.lower().replace(",", " ").split(),
            hidden=hidden,
            epochs=epochs,
            seed=seed,
            encoder=encoder,
            cache=cache,
        )
    print_message(f"Saved {output}; use it with --model {output.resolve()}")
