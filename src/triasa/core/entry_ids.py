"""Entry ids: parsed from file names, and made unique among files with the same name."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property

_PDB_ID = re.compile(r"(?:pdb|pdb_0000)?([1-9][a-z0-9]{3})|(pdb_[a-z0-9]{8})", re.IGNORECASE | re.ASCII)
_UNIPROT_ACCESSION = re.compile(
    r"([OPQ]\d[A-Z\d]{3}\d|[A-NR-Z]\d([A-Z][A-Z\d]{2}\d){1,2})(-\d+)?", re.IGNORECASE | re.ASCII
)
_ASSEMBLY_SUFFIX = re.compile(r"pdb\d+")

COMPRESSIONS = ("gz", "bz2", "xz", "zst")
FORMATS = {
    "dssp": "dssp",
    "pdb": "pdb",
    "ent": "pdb",
    "pqr": "pqr",
    "gro": "gro",
    "cif": "mmcif",
    "mmcif": "mmcif",
    "bcif": "bcif",
    "csv": "table",
    "tsv": "table",
    "parquet": "table",
    "xlsx": "table",
}


def parse_pdb_id(name: str) -> str | None:
    """Return the PDB id that `name` denotes, in lower case and in its four-character form if it has one."""
    match = _PDB_ID.fullmatch(name)
    return (match[1] or match[2]).lower() if match else None


def parse_structure_id(name: str) -> str | None:
    """Return the canonical form of a PDB id, or of a UniProt accession with an optional isoform number."""
    return name.upper() if _UNIPROT_ACCESSION.fullmatch(name) else parse_pdb_id(name)


def is_unique_name(name: str) -> bool:
    """Whether `name` identifies one entry regardless of its directory, as a PDB id does.

    A name of digits alone is a frame or model number: no PDB entry has an id without a letter.
    """
    return parse_pdb_id(name) is not None and not name.isdigit()


def normalise_entry_id(name: str) -> str:
    """Return the canonical form of a PDB id, and any other `name` unchanged."""
    return parse_pdb_id(name) or name


def strip_compression_suffix(path: str) -> str:
    stem, _, suffix = path.rpartition(".")
    return stem if suffix.lower() in COMPRESSIONS else path


def _get_suffix(path: str) -> str:
    return strip_compression_suffix(path).rpartition(".")[2].lower()


def _get_file_name(path: str) -> str:
    return strip_compression_suffix(path).rpartition("/")[2]


def is_assembly_file(path: str) -> bool:
    """Whether `path` names a wwPDB assembly file (.pdb1, .pdb2.gz, ...), which stores copies as MODELs."""
    return "." in path and _ASSEMBLY_SUFFIX.fullmatch(_get_suffix(path)) is not None


def get_suffix_format(path: str) -> str | None:
    """Return the format that the suffix of `path` denotes, ignoring a compression suffix."""
    return FORMATS.get(_get_suffix(path)) or ("pdb" if is_assembly_file(path) else None)


def parse_file_name(path: str) -> tuple[str, str | None]:
    """Return the entry name of the file at `path`, and the format that its suffix denotes."""
    file_name = _get_file_name(path)
    stem, _, suffix = file_name.rpartition(".")
    if not stem or (format := get_suffix_format(file_name)) is None:
        return normalise_entry_id(file_name), None
    return normalise_entry_id(stem) + ("" if suffix.lower() in FORMATS else f"-assembly{suffix[3:]}"), format


def _generate_qualified_names(path: str, name: str) -> Iterator[str]:
    """Yield `name`, then `name` prefixed with one more parent directory of `path` at a time."""
    yield name
    for directory in reversed(path.split("/")[:-1]):
        name = f"{directory}/{name}"
        yield name


class EntryIdResolver:
    """Generates ids that distinguish the files of one run, with as few parent directories as possible.

    `list_files` returns each file's entry name and path. It is called lazily, because listing an archive
    decompresses it.
    """

    def __init__(self, list_files: Callable[[], Iterable[tuple[str, str]]]) -> None:
        self._list_files = list_files
        self._candidate_counts_by_name: dict[str, dict[str, int]] = {}

    @cached_property
    def _paths_by_name(self) -> dict[str, set[str]]:
        paths = defaultdict(set)
        for name, path in self._list_files():
            paths[name].add(strip_compression_suffix(path))
        return paths

    def generate_ids(self, name: str, path: str) -> Iterator[str]:
        """Yield the ids that no other file of the run can have, shortest first, then those with a suffix."""
        if len(paths := self._paths_by_name.get(name, ())) > 1 and name not in self._candidate_counts_by_name:
            self._candidate_counts_by_name[name] = Counter(
                candidate
                for other_path in paths
                for base_name in {name, _get_file_name(other_path)}
                for candidate in _generate_qualified_names(other_path, base_name)
            )
        counts = self._candidate_counts_by_name.get(name, {})
        for base_name in (name, _get_file_name(path)):
            candidates = _generate_qualified_names(path, base_name)
            yield from (candidate for candidate in candidates if counts.get(candidate, 0) <= 1)
