"""The kinds of model, and loading of a model by name or directory.

To add a kind, add it to MODEL_KINDS here and to TRAINERS in training/registry.py.
"""

import inspect
from collections.abc import Callable
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, NamedTuple

from triasa.core.arguments import PathLike, ProgressCallback, ignore_progress
from triasa.core.errors import InputError, UsageError
from triasa.core.resources import DATA
from triasa.files.manifest import check_format_version, read_manifest
from triasa.prediction.model import MANIFEST_FILE, Model


class ModelKind(NamedTuple):
    loader: str  # "module:name" of a callable (directory, **options) -> Model; imported on first use
    max_format_version: int


# The keys are the values of "kind" in model.json, and so part of the file format.
MODEL_KINDS = {
    "window": ModelKind("triasa.prediction.window:WindowModel", max_format_version=1),
    "balanced": ModelKind("triasa.prediction.balanced:BalancedModel", max_format_version=1),
    "lookup": ModelKind("triasa.prediction.lookup:LookupModel", max_format_version=1),
    "esm": ModelKind("triasa.prediction.esm.model:load_model", max_format_version=2),
}
KIND_BY_MODEL_NAME = {
    "esm-fast": "esm",
    "esm": "esm",
    "window": "window",
    "balanced": "balanced",
    "lookup": "lookup",
}
SHIPPED_MODELS_DIRECTORY = DATA / "models"


def get_default_model_name(*, with_profiles: bool) -> str:
    """Return esm-fast, or window if profiles are given, since the ESM models read none."""
    return "window" if with_profiles else "esm-fast"


def load_model(
    name: PathLike,
    *,
    with_profiles: bool = False,
    download_progress: ProgressCallback = ignore_progress,
    **options: Any,
) -> Model:
    """Load a shipped model by name, or a saved one by directory. `options` go to the loader of its kind."""
    directory = _find_model_directory(name, with_profiles)
    manifest_path = directory / MANIFEST_FILE
    manifest = read_manifest(manifest_path)
    kind = MODEL_KINDS.get(str(manifest.get("kind")))
    if kind is None:
        raise InputError(
            f"{manifest_path}: kind must be one of {', '.join(MODEL_KINDS)}, got {manifest.get('kind')!r}"
        )
    check_format_version(manifest_path, manifest, kind.max_format_version)
    loader = resolve_name(kind.loader)
    arguments = select_arguments(loader, str(name), options, download_progress=download_progress)
    try:
        model: Model = loader(directory, **arguments)
    except KeyError as error:
        raise InputError(f"{directory}: the model's files lack the key {error}") from error
    if with_profiles and not model.uses_pssm:
        raise UsageError(f"model {name} was trained on sequences alone; omit --profiles and --search")
    if model.uses_pssm and not with_profiles:
        raise UsageError(f"model {name} was trained on PSSMs; give --profiles or --search")
    return model


def _find_model_directory(name: PathLike, with_profiles: bool) -> Path:
    if name in KIND_BY_MODEL_NAME:
        pssm_directory = SHIPPED_MODELS_DIRECTORY / f"{name}-pssm"
        return (
            pssm_directory if with_profiles and pssm_directory.exists() else SHIPPED_MODELS_DIRECTORY / name
        )
    directory = Path(name).expanduser()
    if not directory.is_dir():
        raise UsageError(
            f"model must be one of {', '.join(KIND_BY_MODEL_NAME)} or a model directory, got {str(name)!r}"
        )
    return directory


def select_arguments(
    function: Callable[..., Any], model_name: str, options: dict[str, Any], **optional_arguments: Any
) -> dict[str, Any]:
    """Return the keyword arguments for a loader or trainer.

    `options` come from the user: None is omitted, and a name that `function` lacks raises UsageError.
    `optional_arguments` are passed only if `function` has a parameter of that name.
    """
    parameters = inspect.signature(function).parameters
    arguments = {key: value for key, value in options.items() if value is not None}
    for key in arguments:
        if key not in parameters:
            raise UsageError(f"--{key.replace('_', '-')} does not apply to model {model_name}")
    return arguments | {key: value for key, value in optional_arguments.items() if key in parameters}
