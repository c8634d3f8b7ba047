"""PSI-BLAST's ASCII position-specific scoring matrix (-out_ascii_pssm, or blastpgp -Q)."""

import re
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from triasa.core.contexts import AMINO_ACIDS
from triasa.core.errors import InputError
from triasa.files.compression import read_text

_HEADER = re.compile(r"^[ \t]*((?:[A-Z][ \t]+){19}[A-Z])\b", re.MULTILINE)
# A score of -10 or below has no space before it.
_ROW = re.compile(r"^[ \t]*(\d+)[ \t]+([A-Za-z*])((?:(?:[ \t]+-?|-)\d{1,5}(?![\d.])){20})", re.MULTILINE)


def read_pssm(path: Path) -> tuple[str, NDArray[np.float32]]:
    """Return the sequence, and its (n, 20) scores in the order of AMINO_ACIDS."""
    text = "\n".join(read_text(path).splitlines())
    header, rows = _HEADER.search(text), _ROW.findall(text)
    letters = header[1].split() if header else []
    if "".join(sorted(letters)) != AMINO_ACIDS or not rows:
        raise InputError(f"{path}: not a PSI-BLAST ASCII PSSM; write one with psiblast -out_ascii_pssm")
    positions, sequence, scores = zip(*rows, strict=True)
    for expected, position in enumerate(positions, 1):
        if position != str(expected):
            raise InputError(f"{path}: the row of position {expected} is missing or malformed")
    matrix = np.array("".join(scores).replace("-", " -").split(), np.float32).reshape(-1, 20)
    return "".join(sequence).upper(), matrix[:, np.argsort(letters)]
