"""Type aliases for NumPy arrays."""

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    pass


Floats = NDArray[np.floating]
