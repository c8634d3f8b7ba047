"""The location of the corpus, and its archives extracted once into a git-ignored cache."""

import os
import tarfile
from pathlib import Path
from tempfile import TemporaryDirectory

ROOT = Path(__file__).resolve().parent.parent
DATA = Path(os.environ.get("TRIASA_DATA", ROOT.parent / "shared" / "data"))
CACHE = ROOT / ".cache"


def extract_archives(name: str, pattern: str) -> Path:
    """The cache directory `name`, with the content of every corpus archive that matches `pattern`."""
    directory = CACHE / name
    if not directory.exists():
        archive_paths = sorted(DATA.glob(pattern))
        if not archive_paths:
            raise FileNotFoundError(f"{DATA / pattern}: no such archive; set TRIASA_DATA")
        CACHE.mkdir(exist_ok=True)
        with TemporaryDirectory(dir=CACHE) as temporary_directory:
            staging_directory = Path(temporary_directory, name)
            for archive_path in archive_paths:
                with tarfile.open(archive_path) as archive:
                    archive.extractall(staging_directory, filter="data")
            if not directory.exists():  # another test process may have created it
                staging_directory.rename(directory)
    return directory


def get_dssp_directory() -> Path:
    return extract_archives("dssp", "dssp/*.tar.xz")


def get_structure_directory() -> Path:
    """The PDB and mmCIF entries together."""
    return extract_archives("structures", "structures/*.tar.xz")


def get_format_directory() -> Path:
    return extract_archives("formats", "formats.tar.xz") / "formats"


def get_context_directory() -> Path:
    """It has assemblies/, predicted/, trajectories/, s669/ and naccess/."""
    return extract_archives("context", "context.tar.xz")
