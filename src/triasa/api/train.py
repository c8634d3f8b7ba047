"""`triasa train`: from a data set directory to a model directory."""

from pathlib import Path
from typing import Any

from triasa.core.arguments import ProgressCallback
from triasa.datasets.dataset import read_dataset
from triasa.files.atomic import write_directory_atomically
from triasa.homology.profiles import SearchProgram, create_profile_source
from triasa.reference import Reference
from triasa.training.registry import train_model


def write_trained_model(
    model: str,
    dataset_directory: Path,
    output_directory: Path,
    *,
    reference: str | None,
    profiles: Path | None,
    search: Path | None,
    search_with: SearchProgram | None,
    progress: ProgressCallback,
    download_progress: ProgressCallback,
    **options: Any,
) -> None:
    """Train `model`, and create `output_directory` only on success. `options` that are None are ignored."""
    with write_directory_atomically(output_directory) as temporary_directory:
        train_model(
            model,
            read_dataset(dataset_directory),
            temporary_directory,
            progress=progress,
            download_progress=download_progress,
            reference=Reference(reference) if reference else None,
            profiles=create_profile_source(profiles, search, search_with),
            **options,
        )
