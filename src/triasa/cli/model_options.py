"""The options and messages that `train`, `predict` and `evaluate` share."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from triasa.cli.messages import print_message, show_progress
from triasa.core.arguments import ProgressCallback, ignore_progress

if TYPE_CHECKING:
    from triasa.homology.profiles import SearchProgram
    from triasa.prediction.predictor import Predictor

ModelOption = Annotated[
    str | None,
    typer.Option(
        metavar="NAME|PATH",
        help="esm-fast, esm, window, balanced, lookup, or a trained model's directory.  "
        "[default: esm-fast; window with --profiles or --search]",
    ),
]
ModelReferenceOption = Annotated[
    str | None,
    typer.Option(
        "--reference",
        metavar="NAME|PATH",
        help="hoa, hpa, a published scale, or the path of a release, a database or a table.  "
        "[default: hoa; chothia for balanced]",
    ),
]
ModelThresholdOption = Annotated[
    float | None, typer.Option(metavar="RSA", help="A residue is exposed from this RSA.  [default: 0.25]")
]
ProfilesOption = Annotated[
    Path | None, typer.Option("--profiles", metavar="DIR", help="A directory of ID.pssm or ID.a3m files.")
]
SearchOption = Annotated[
    Path | None, typer.Option(metavar="DATABASE", help="Make profiles by searching these sequences.")
]
SearchWithOption = Annotated[
    Literal["hmmer", "psiblast"] | None, typer.Option(help="The program for --search; hmmer is built in.")
]
EncoderOption = Annotated[
    str | None, typer.Option(metavar="DIR", help="For the esm models: an ESM-2 encoder on disk.")
]


@contextmanager
def show_model_progress(description: str) -> Iterator[tuple[ProgressCallback, ProgressCallback]]:
    """Yield the callbacks `progress` and `download_progress`. Only the bar that was updated last is shown."""
    active_description: str | None = None
    update_active_bar: ProgressCallback = ignore_progress
    has_announced_download = False

    def update_bar(bar_description: str, done: int, total: int | None) -> None:
        nonlocal active_description, update_active_bar
        if bar_description != active_description:
            stack.close()
            active_description = bar_description
            update_active_bar = stack.enter_context(show_progress(bar_description))
        update_active_bar(done, total)

    def update_download(done_bytes: int, total_bytes: int | None) -> None:
        nonlocal has_announced_download
        total_megabytes = total_bytes and round(total_bytes / 1e6)
        if not has_announced_download:
            has_announced_download = True
            stack.close()
            size = f" ({total_megabytes:,} MB)" if total_megabytes else ""
            print_message(f"Downloading the encoder{size}. This happens once.")
        update_bar("Downloading, MB", round(done_bytes / 1e6), total_megabytes)

    with ExitStack() as stack:
        yield (lambda done, total: update_bar(description, done, total)), update_download


@contextmanager
def start_predictor(
    model: str | None,
    reference: str | None,
    threshold: float | None,
    profiles: Path | None,
    search: Path | None,
    search_with: SearchProgram | None,
    encoder: str | None,
) -> Iterator[tuple[Predictor, ProgressCallback]]:
    """Yield the predictor that these options select, and the callback of its progress bar."""
    from triasa.api.models import create_predictor

    with show_model_progress("Predicting") as (progress, download_progress):
        predictor = create_predictor(
            model,
            reference=reference,
            threshold=threshold,
            profiles=profiles,
            search=search,
            search_with=search_with,
            encoder=encoder,
            download_progress=download_progress,
        )
        if model and Path(model) != predictor.model.directory and Path(model, "model.json").exists():
            print_message(
                f"Using the shipped {model}; for the directory of that name, give --model ./{model}"
            )
        yield predictor, progress
