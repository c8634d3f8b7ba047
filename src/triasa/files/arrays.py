"""Reading of NumPy archives."""

from pathlib import Path
from zipfile import BadZipFile

import numpy as np
from numpy.typing import NDArray

from triasa.core.errors import InputError, summarise_error


def read_arrays(path: Path) -> dict[str, NDArray]:
    """Read every array of an .npz file. Pickled arrays raise InputError."""
    try:
        with np.load(path, allow_pickle=False) as arrays:
            return dict(arrays)
    except (OSError, ValueError, EOFError, BadZipFile) as error:
        raise InputError(f"{path}: not a readable .npz archive: {summarise_error(error)}") from error
