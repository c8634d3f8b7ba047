"""`triasa demo` on bundled data: an interface, a mutation table, two loads, a release and the report."""

import shutil
from collections.abc import Iterator
from pathlib import Path

from triasa.api.database import Database
from triasa.api.interface import measure_interface
from triasa.api.variants import annotate_variants
from triasa.core import resources
from triasa.core.errors import TriasaError
from triasa.files.atomic import write_directory_atomically

_DATA_DIRECTORY = resources.DATA / "demo"
_MARKER_NAME = ".triasa-demo"
_DATABASE_NAME, _RELEASE_NAME, _REPORT_NAME = "demo.duckdb", "release", "report.html"
_COMPLEX_NAME, _MUTATIONS_NAME = "synthetic-dimer.pdb", "synthetic-mutations.csv"

_LARGEST_INCREASE_QUERY = """
    SELECT context, old_hoa, new_hoa, entry_id, chain, resnum FROM hoa_history
    WHERE load_id = 2 AND old_hoa IS NOT NULL AND context IN (SELECT context FROM hoa WHERE n > 100)
    ORDER BY new_hoa - old_hoa DESC, context LIMIT 1
"""


def run_demo(output_directory: Path) -> Iterator[str]:
    """Run the demo in `output_directory`, and yield a message after each step."""
    _prepare_directory(output_directory)
    for name in (_COMPLEX_NAME, _MUTATIONS_NAME):
        if not (output_directory / name).exists():  # the user may have edited it
            shutil.copyfile(_DATA_DIRECTORY / name, output_directory / name)
    yield from _run_measurement_steps(output_directory)
    yield from _run_database_steps(output_directory)


def _prepare_directory(directory: Path) -> None:
    """Mark a new or empty directory as the demo's, or delete the outputs of an earlier demo from it."""
    if not (directory / _MARKER_NAME).exists():
        with write_directory_atomically(directory) as staging_directory:
            (staging_directory / _MARKER_NAME).touch()
        return
    path = directory / _DATABASE_NAME
    if path.exists() and len(Database(path).arrow("FROM loads WHERE load_id > 2 AND action = 'ingest'")):
        raise TriasaError(f"{path}: you have loaded files into it; move it, or choose another directory")
    shutil.rmtree(directory / _RELEASE_NAME, ignore_errors=True)
    for name in (_DATABASE_NAME, _REPORT_NAME):
        (directory / name).unlink(missing_ok=True)


def _run_measurement_steps(directory: Path) -> Iterator[str]:
    residues = measure_interface(_DATA_DIRECTORY / _COMPLEX_NAME)
    most_buried = residues[residues.chain == "A"].nlargest(4, "delta_asa")
    columns = ["chain", "resnum", "aa", "asa_alone", "asa", "delta_asa", "region"]
    yield (
        "1. Two synthetic helices (ideal geometry, not a real protein) bury "
        f"{residues.delta_asa.sum():,.0f} Å² between them. These residues of chain A lose the most:\n\n"
        f"{most_buried[columns].to_string(index=False, float_format='{:.0f}'.format)}\n\n"
        f"   Try: triasa interface {directory / _COMPLEX_NAME}\n"
    )
    variants = annotate_variants(_DATA_DIRECTORY / _MUTATIONS_NAME, _DATA_DIRECTORY / _COMPLEX_NAME)
    columns = ["mutation", "status", "ss", "rsa", "region"]
    yield (
        "2. Annotated a table of mutations with their sites in those helices:\n\n"
        f"{variants[columns].to_string(index=False, float_format='{:.2f}'.format)}\n\n"
        f"   Try: triasa variants {directory / _MUTATIONS_NAME} --structures {directory / _COMPLEX_NAME}\n"
    )


def _run_database_steps(directory: Path) -> Iterator[str]:
    database = Database(directory / _DATABASE_NAME)
    summary = database.ingest(_DATA_DIRECTORY / "older.parquet", metadata=_DATA_DIRECTORY / "entries.parquet")
    yield (
        f"3. Loaded {summary.loaded:,} older PDB entries ({summary.residues:,} residues, measured by triasa) "
        f"into {database.path}. They contain {summary.maxima_new:,} of the 8,820 contexts."
    )
    summary = database.ingest(_DATA_DIRECTORY / "newer.parquet")
    [change] = database.arrow(_LARGEST_INCREASE_QUERY).to_pylist()
    yield (
        f"4. Loaded {summary.loaded:,} newer entries. They raised {summary.maxima_raised:,} maxima: "
        f"{change['context']} went from {change['old_hoa']:g} to {change['new_hoa']:g} Å², "
        f"at residue {change['chain']} {change['resnum']} of {change['entry_id']}."
    )
    counts = database.release("demo", directory / _RELEASE_NAME)
    yield f"5. Wrote a release of {counts['observations']:,} observations to {directory / _RELEASE_NAME}."
    database.report(directory / _REPORT_NAME)
    yield f"6. Wrote the statistics to {directory / _REPORT_NAME}; open it in a browser."
    yield f"\n   Try: triasa hoa {change['context']} --db {database.path}"
