"""The trainer of each kind of model."""

from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from triasa.core.arguments import ProgressCallback, ignore_progress
from triasa.core.errors import UsageError
from triasa.datasets.dataset import Dataset
from triasa.prediction.registry import KIND_BY_MODEL_NAME, select_arguments

# By stored kind: "module:name" of a function (dataset, output_directory, *, progress, **options), imported
# on first use. Its keyword parameters have the names of the options of `triasa train` that it accepts.
TRAINERS = {
    "window": "triasa.training.window:train_window_model",
    "balanced": "triasa.training.balanced:train_balanced_model",
    "lookup": "triasa.training.lookup:train_lookup_model",
    "esm": "triasa.training.esm.training:train_model",
}


def train_model(
    name: str,
    dataset: Dataset,
    output_directory: Path,
    *,
    progress: ProgressCallback = ignore_progress,
    download_progress: ProgressCallback = ignore_progress,
    **options: Any,
) -> None:
    """Train the model `name` into the empty `output_directory`. `options` go to the trainer of its kind."""
    if name not in KIND_BY_MODEL_NAME:
        raise UsageError(f"model must be one of {', '.join(KIND_BY_MODEL_NAME)}, got {name!r}")
    trainer = resolve_name(TRAINERS[KIND_BY_MODEL_NAME[name]])
    arguments = select_arguments(trainer, name, options, name=name, download_progress=download_progress)
    trainer(dataset, output_directory, progress=progress, **arguments)
