"""What mmCIF and BinaryCIF files have in common: categories, and an atom_site table."""

from collections.abc import Collection, Sequence
from itertools import zip_longest
from typing import TYPE_CHECKING, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from triasa.core.errors import InputError
from triasa.core.structure import Details
from triasa.formats.structure.cif_kernels import ATOM_SITE_ITEMS, NAME, NUMBER, RESIDUE_NAME, X, Y, Z
from triasa.formats.structure.columns import AtomColumns

if TYPE_CHECKING:
    import gemmi


class AtomSiteRun(NamedTuple):
    """Consecutive atom_site rows with the same identifiers. It extends to the start of the next run."""

    start: int
    chain_id: str
    label_chain_id: str
    entity_id: str
    model_id: str


class AtomSite(NamedTuple):
    columns: AtomColumns
    label_numbers: NDArray[np.int32]  # may be empty without Details.LABEL_IDS
    runs: list[AtomSiteRun]  # without Details.ALL_MODELS, those of further models may be empty
    has_label_ids: bool


class CifSource(Protocol):
    """One data block. Category and item names are in lower case, without the leading underscore."""

    def __contains__(self, name: str) -> bool: ...

    def read_columns(self, name: str, items: Sequence[str]) -> list[list[str]]:
        """Return the unquoted values of each item of a category that is present."""

    def read_block(self, names: Collection[str] | None = None) -> gemmi.cif.Block:
        """Return the named categories, or all, for writing a copy."""

    def read_atom_site(self, details: Details) -> AtomSite: ...

    def is_unterminated_archive_file(self) -> bool: ...


def select_item_tags(tags: Collection[str]) -> list[str | None]:
    """Return the tag that supplies each of ATOM_SITE_ITEMS, or None for an absent optional item."""
    selected = [next((tag for tag in candidates if tag in tags), None) for candidates in ATOM_SITE_ITEMS]
    for item in X, Y, Z, NAME, RESIDUE_NAME, NUMBER:
        if not selected[item]:
            name = ATOM_SITE_ITEMS[item][-1].replace("cartn", "Cartn")
            raise InputError(f"has no atom_site.{name}")
    return selected


def read_rows(source: CifSource, name: str, *items: str) -> list[tuple[str, ...]]:
    """Return the values of `items` in each row of a category. Null and absent values are empty strings."""
    return list(zip_longest(*source.read_columns(name, items), fillvalue="")) if name in source else []
