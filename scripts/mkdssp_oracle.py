"""mkdssp 4's classic output for a one-conformer copy of each structure, computed once and cached.

Run this file to fill the cache for the corpus; an interrupted run resumes. MKDSSP names the program.
"""

import functools
import hashlib
import itertools
import mmap
import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import gemmi

import corpus

MKDSSP = os.environ.get("MKDSSP", "mkdssp")
ERROR_PREFIX = "refused: "


def make_one_conformer_copy(path: Path) -> str:
    """The first model and conformer in the file's own format, without deuterium and PDB REMARK records."""
    structure = gemmi.read_structure(str(path), merge_chain_parts=False)
    del structure[1:]
    structure.remove_alternative_conformations()
    structure.remove_hydrogens()
    if path.suffix == ".cif":
        document = gemmi.cif.read(str(path))
        structure.update_mmcif_block(document[0], gemmi.MmcifOutputGroups(False, atoms=True, group_pdb=True))
        document[0].find_mmcif_category("_atom_site_anisotrop.").erase()
        return document.as_string()
    lines = structure.make_pdb_string().splitlines(keepends=True)
    return "".join(line for line in lines if not line.startswith(("REMARK", "ANISOU", "LINK", "CISPEP")))


@functools.cache
def _load_components() -> tuple[Path, dict[str, memoryview]]:
    """mkdssp's data directory, and each data block of its chemical component dictionary by name."""
    data_directory = Path(shutil.which(MKDSSP) or MKDSSP).resolve().parent.parent / "share" / "libcifpp"
    with (data_directory / "components.cif").open("rb") as file:
        data = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    starts = [0, *(match.start() + 1 for match in re.finditer(rb"\ndata_", data)), len(data)]
    return data_directory, {
        data[start + 5 : start + 20].split()[0].decode(): memoryview(data)[start:end]
        for start, end in itertools.pairwise(starts)
    }


def write_reduced_data_directory(text: str, directory: Path) -> None:
    """mkdssp's dictionaries with only the components that `text` names.

    mkdssp spends most of a call on indexing the 500 MB of all components.
    """
    data_directory, components = _load_components()
    for dictionary_path in data_directory.glob("*.dic"):
        (directory / dictionary_path.name).symlink_to(dictionary_path)
    names = {line[17:20].strip() for line in text.splitlines()} | set(
        re.findall(r"\b[A-Z]\w*|\b\d+[A-Z]\w*", text)
    )
    names |= set(re.findall(r" (\d{3}) ", "".join(re.findall(r"^HETATM.{30}", text, re.M))))
    (directory / "components.cif").write_bytes(
        b"".join(components[name] for name in sorted(names & components.keys()))
    )


def run_mkdssp(text: str, *options: str) -> str:
    """Output (classic without `options`) for PDB or mmCIF text, or ERROR_PREFIX and mkdssp's message."""
    with tempfile.TemporaryDirectory() as directory:
        input_path = Path(directory, "copy.cif" if text.startswith("data_") else "copy.pdb")
        input_path.write_text(text)
        command = [MKDSSP, *(options or ["--output-format=dssp"]), input_path]
        write_reduced_data_directory(text, Path(directory))
        environment = os.environ | {"LIBCIFPP_DATA_DIR": directory}
        process = subprocess.run(command, capture_output=True, text=True, env=environment)
    return process.stdout if process.returncode == 0 else ERROR_PREFIX + process.stderr


def get_cache_path(path: Path) -> Path:
    return corpus.CACHE / "mkdssp4" / f"{path.name}.dssp"


def load_or_compute_output(path: Path) -> str:
    cache_path = get_cache_path(path)
    if not cache_path.exists():
        cache_path.parent.mkdir(exist_ok=True)
        text = make_one_conformer_copy(path)
        output = run_mkdssp(text)
        if output.startswith(ERROR_PREFIX):  # in a few entries it cannot align residues to SEQRES
            output = run_mkdssp(
                re.sub(r"^(DBREF|SEQADV|SEQRES|MODRES|HETATM.{11}HOH).*\n", "", text, flags=re.M)
            )
        partial_path = cache_path.with_suffix(f".{os.getpid()}")
        partial_path.write_text(output)
        partial_path.replace(cache_path)
    return cache_path.read_text()


def list_corpus_files() -> list[Path]:
    """The corpus in a fixed pseudo-random order, so that every prefix is an unbiased sample."""
    return sorted(
        corpus.get_structure_directory().iterdir(),
        key=lambda path: hashlib.sha256(path.name.encode()).digest(),
    )


if __name__ == "__main__":
    for structure_path in list_corpus_files():
        load_or_compute_output(structure_path)
