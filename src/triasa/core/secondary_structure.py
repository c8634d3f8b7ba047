"""The eight-state and three-state secondary structure alphabets that models predict."""

import numpy as np
from numpy.typing import NDArray

from triasa.core.records import NO_SS, SS_STATES

SS8_STATES = "BCEGHIST"
SS3_STATES = "CEH"
# The index in SS3_STATES of each of SS8_STATES: B and E are strand; G, H and I are helix.
SS8_TO_SS3 = np.array([SS3_STATES.index(state) for state in "ECEHHHCC"], np.int8)

_SS8_INDEX_BY_CODE = np.full(NO_SS + 1, -1, np.int8)
_SS8_INDEX_BY_CODE[: len(SS_STATES)] = [SS8_STATES.index(state) for state in SS_STATES.replace("P", "C")]


def encode_ss8(ss_codes: NDArray[np.uint8]) -> NDArray[np.int8]:
    """Convert indices into SS_STATES to indices into SS8_STATES, and NO_SS to -1.

    Polyproline (P), which DSSP assigns only from version 4, becomes loop (C).
    """
    return _SS8_INDEX_BY_CODE[ss_codes]
