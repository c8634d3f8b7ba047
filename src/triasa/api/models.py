"""What prediction and evaluation share: the predictor, and the files that it reads."""

from pathlib import Path

from triasa.core.arguments import PathLike, ProgressCallback, ignore_progress
from triasa.homology.profiles import SearchProgram, create_profile_source
from triasa.prediction.predictor import Predictor
from triasa.reference import Reference


def create_predictor(
    model: PathLike | None,
    *,
    reference: PathLike | Reference | None,
    threshold: float | None,
    profiles: PathLike | None,
    search: PathLike | None,
    search_with: SearchProgram | None,
    encoder: PathLike | None,
    download_progress: ProgressCallback = ignore_progress,
) -> Predictor:
    """Load a model with its source of profiles. The parameters are those of `triasa.predict`."""
    return Predictor(
        model,
        reference=reference,
        threshold=threshold,
        profile_source=create_profile_source(profiles, search, search_with),
        encoder=encoder,
        download_progress=download_progress,
    )


def list_input_paths(*sources: PathLike | None) -> list[Path]:
    """Expand each source that is a directory to its files, so that no output overwrites one."""
    paths = [Path(source) for source in sources if source]
    return [file for path in paths for file in (path.iterdir() if path.is_dir() else [path])]
