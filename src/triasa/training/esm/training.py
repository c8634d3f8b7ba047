"""The entry point of `triasa train esm` and `triasa train esm-fast`."""

from contextlib import nullcontext
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

from triasa.core.arguments import ProgressCallback, ignore_progress
from triasa.core.errors import TriasaError, UsageError
from triasa.datasets.dataset import Dataset
from triasa.reference import Reference
from triasa.training.esm.config import TRAINING_CONFIGS


def train_model(
    dataset: Dataset,
    output_directory: Path,
    *,
    progress: ProgressCallback,
    name: str = "esm",
    reference: Reference | None = None,
    encoder: str | Path | None = None,
    hidden: int | None = None,
    epochs: int | None = None,
    seed: int = 0,
    cache: Path | None = None,
    download_progress: ProgressCallback = ignore_progress,
) -> None:
    """Train a head on the frozen encoder. Embeddings are stored in `cache`, or in a temporary directory.

    The default `reference` is the extended-state scale, which gave slightly better areas than HOA.
    """
    if not find_spec("torch"):
        raise TriasaError(f"training {name} requires PyTorch: run pip install '.[esm]' in triasa's directory")
    from triasa.training.esm.pipeline import run_training

    for option, value in ("--hidden", hidden), ("--epochs", epochs):
        if value is not None and value < 1:
            raise UsageError(f"{option} must be at least 1, got {value}")
    config = TRAINING_CONFIGS[name]
    config = config._replace(
        encoder=str(encoder or config.encoder),
        hidden_size=hidden or config.hidden_size,
        epoch_count=epochs or config.epoch_count,
        seed=seed,
    )
    reference = reference or Reference("ahmad")
    # The system's temporary directory is often in memory, and the embeddings take gigabytes.
    with nullcontext(cache) if cache else TemporaryDirectory(dir=output_directory) as cache_directory:
        run_training(
            dataset, config, reference, output_directory, Path(cache_directory), progress, download_progress
        )
