"""The options of DSSP output. `triasa-dssp --version` imports this module, so it must not import NumPy."""

import os
from typing import NamedTuple

from triasa.core.entry_ids import strip_compression_suffix
from triasa.core.errors import UsageError

MKDSSP_VERSION = "4.6.1"  # the version whose output triasa reproduces
DEFAULT_MIN_PP_STRETCH = 3  # residues
OUTPUT_SUFFIXES = {"dssp": ".dssp", "mmcif": ".cif"}  # by output format

_FORMATS_BY_SUFFIX = {"dssp": "dssp", "cif": "mmcif", "mmcif": "mmcif"}


class DsspOptions(NamedTuple):
    """`accessibility`, `write_other` and `dssp_categories` affect mmCIF output alone."""

    output_format: str = "dssp"
    min_pp_stretch: int = DEFAULT_MIN_PP_STRETCH
    accessibility: bool = True
    write_other: bool = False
    dssp_categories: bool = True

    def check_values(self) -> DsspOptions:
        if self.output_format not in OUTPUT_SUFFIXES:
            raise UsageError(f"the output format must be dssp or mmcif, got {self.output_format!r}")
        if self.min_pp_stretch not in (2, 3):
            raise UsageError(f"min_pp_stretch must be 2 or 3, got {self.min_pp_stretch!r}")
        return self


def infer_output_format(path: str | os.PathLike[str] | None) -> str | None:
    """The format that the suffix of `path` names, before any compression suffix."""
    suffix = os.path.splitext(strip_compression_suffix(os.fspath(path or "")))[1]
    return _FORMATS_BY_SUFFIX.get(suffix[1:].lower())
