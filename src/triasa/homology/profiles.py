"""Sources of PSSMs: a directory of files, or a search of a sequence database."""

import shutil
import subprocess
import tempfile
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property, partial
from pathlib import Path
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from triasa.core.arguments import PathLike
from triasa.core.arrays import Floats
from triasa.core.contexts import UNKNOWN, encode_sequence
from triasa.core.entry_ids import strip_compression_suffix
from triasa.core.errors import InputError, TriasaError, UsageError
from triasa.formats.sequence.a3m import read_a3m, remove_insertions
from triasa.formats.sequence.pssm import read_pssm
from triasa.homology.substitution import compute_pssm, load_blosum62

type ProfileSource = Callable[[str, str], Floats]  # from an id and its sequence to (n, 20) scores
type SearchProgram = Literal["hmmer", "psiblast"]

_ITERATION_COUNT = 3  # as in Singh & Ahmad
_PSIBLAST_EVALUE = 0.1  # as in Singh & Ahmad


def create_profile_source(
    directory: PathLike | None, database: PathLike | None, program: SearchProgram | None = None
) -> ProfileSource | None:
    """Create the source for --profiles, --search and --search-with, or return None if none is given."""
    if directory and database:
        raise UsageError("give --profiles or --search, not both")
    if program and not database:
        raise UsageError("--search-with requires --search")
    if not database:
        return ProfileDirectory(Path(directory)) if directory else None
    match program:
        case None | "hmmer":
            if not Path(database).is_file():
                raise InputError(
                    f"{database}: no such FASTA file; for a BLAST database add --search-with psiblast"
                )
            return _create_jackhmmer_source(Path(database))
        case "psiblast":
            if not shutil.which("psiblast"):
                raise UsageError("psiblast is not on the PATH; install NCBI BLAST+, or omit --search-with")
            return partial(_run_psiblast, Path(database))
    raise UsageError(f"search_with must be hmmer or psiblast, got {program!r}")


class ProfileDirectory:
    """Files named ID.pssm or ID.a3m. If no file has a record's id, a file with its sequence is used."""

    def __init__(self, directory: Path) -> None:
        self._directory = directory
        self._paths = [path for path in sorted(directory.glob("*")) if _get_suffix(path) in (".pssm", ".a3m")]
        if not self._paths:
            raise InputError(f"{directory}: not a directory with .pssm or .a3m files")
        self._path_by_id = {Path(strip_compression_suffix(path.name)).stem: path for path in self._paths}

    def __call__(self, record_id: str, sequence: str) -> Floats:
        codes = encode_sequence(sequence)
        path = self._path_by_id.get(record_id) or self._path_by_sequence.get(codes.tobytes())
        if path is None:
            raise InputError(f"{self._directory}: no readable profile has the id {record_id} or its sequence")
        file_sequence, values = _read_profile_file(path)
        if len(file_sequence) != len(sequence):
            raise InputError(
                f"{path}: the file has {len(file_sequence)} positions, "
                f"but {record_id} has {len(sequence)} residues"
            )
        # Search programs replace non-standard letters, so those are not compared.
        if len(mismatches := np.flatnonzero((encode_sequence(file_sequence) != codes) & (codes != UNKNOWN))):
            index = mismatches[0]
            raise InputError(
                f"{path}: position {index + 1} is {file_sequence[index]}, "
                f"but {record_id} has {sequence[index]}"
            )
        return compute_pssm(values) if _get_suffix(path) == ".a3m" else values

    @cached_property
    def _path_by_sequence(self) -> dict[bytes, Path]:
        paths = {}
        for path in self._paths:
            with suppress(InputError):  # one corrupt file must not fail the records of other files
                paths[encode_sequence(_read_profile_file(path)[0]).tobytes()] = path
        return paths


def _read_profile_file(path: Path) -> tuple[str, NDArray]:
    return read_a3m(path) if _get_suffix(path) == ".a3m" else read_pssm(path)


def _get_suffix(path: Path) -> str:
    return Path(strip_compression_suffix(path.name)).suffix.lower()


def _create_jackhmmer_source(database: Path) -> ProfileSource:
    from triasa.homology.search import read_target_block, run_jackhmmer

    targets = read_target_block(database)

    def compute_profile(record_id: str, sequence: str) -> Floats:
        rows = [remove_insertions(row) for row in run_jackhmmer(sequence, targets, _ITERATION_COUNT)]
        return compute_pssm(encode_sequence("".join(rows)).reshape(len(rows), len(sequence)))

    return compute_profile


def _run_psiblast(database: Path, record_id: str, sequence: str) -> Floats:
    with tempfile.TemporaryDirectory() as directory:
        pssm_path = Path(directory, "query.pssm")
        command = ["psiblast", "-subject" if database.is_file() else "-db", str(database.absolute())]
        command += ["-num_iterations", str(_ITERATION_COUNT), "-evalue", str(_PSIBLAST_EVALUE), "-seg", "no"]
        command += ["-out_ascii_pssm", str(pssm_path), "-out", str(Path(directory, "hits"))]
        result = subprocess.run(command, input=f">query\n{sequence}\n", capture_output=True, text=True)
        if result.returncode and sequence.strip("X"):  # psiblast rejects a query that is all X
            cause = result.stderr.strip().rpartition("\n")[2]
            raise TriasaError(f"{database}: psiblast failed on {record_id}: {cause}")
        # psiblast writes no PSSM for a query without hits.
        return read_pssm(pssm_path)[1] if pssm_path.exists() else load_blosum62()[encode_sequence(sequence)]
