"""Downloads wwPDB entries, wwPDB's metadata indexes and AlphaFold DB models into a directory."""

import re
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from triasa.core.arguments import PathLike, ProgressCallback, as_list, ignore_progress
from triasa.core.entry_ids import parse_pdb_id, parse_structure_id
from triasa.core.errors import TriasaError, UsageError
from triasa.files import repositories
from triasa.files.atomic import write_file_atomically
from triasa.files.http import Downloader

_CONNECTION_COUNT = 4


@dataclass
class FetchResult:
    """The outcome of `fetch`.

    Attributes
    ----------
    downloaded : list of Path
        The files written.
    present : list of Path
        The files that the directory already had, and that were not downloaded again.
    failed : list of (str, str)
        The id or index name, and the cause, of each download that failed.
    """

    downloaded: list[Path] = field(default_factory=list)
    present: list[Path] = field(default_factory=list)
    failed: list[tuple[str, str]] = field(default_factory=list)


def _parse_ids(arguments: Iterable[PathLike]) -> list[str]:
    ids: list[str | None] = []
    for argument in map(str, arguments):
        parsed_ids = list(map(parse_structure_id, argument.replace(",", " ").split()))
        if parsed_ids and all(parsed_ids):
            ids += parsed_ids
        elif Path(argument).is_file():
            from triasa.formats.tables.id_lists import read_structure_ids

            ids += read_structure_ids(Path(argument))
        else:
            raise UsageError(
                f"{argument}: not a PDB id (1cbs), a UniProt accession (P69905) or a file of ids"
            )
    return [structure_id for structure_id in dict.fromkeys(ids) if structure_id]


def _parse_mirror(parameter: str, url: str | None) -> str | None:
    if url is not None and not re.match(r"(https?|ftp|file)://", url):
        raise UsageError(f"{parameter} must start with https://, http://, ftp:// or file://, got {url!r}")
    return url and url.rstrip("/")


def _save_download(download: Callable[[], bytes], path: Path) -> None:
    data = download()
    with write_file_atomically(path) as temporary_path:
        temporary_path.write_bytes(data)


def fetch(
    ids: PathLike | Iterable[PathLike],
    folder: PathLike,
    *,
    indexes: bool = False,
    mirror: str | None = None,
    alphafold_mirror: str | None = None,
    replace: bool = False,
    progress: ProgressCallback = ignore_progress,
) -> FetchResult:
    """Download structures as mmCIF: PDB entries from wwPDB, and predicted models from AlphaFold DB.

    Parameters
    ----------
    ids : str, path, or iterable of them
        PDB ids, UniProt accessions, or files that list them.
    folder : str or path
        The output directory, which is created if necessary. Files are named 1cbs.cif.gz and P69905.cif.
    indexes : bool
        Also download wwPDB's resolu.idx and pdb_entry_type.txt, for the `metadata` of `Database.ingest`.
    mirror : str, optional
        The URL of a copy of wwPDB's archive: the directory that contains data/ and derived_data/.
    alphafold_mirror : str, optional
        The URL of a server to use instead of https://alphafold.ebi.ac.uk.
    replace : bool
        Download a structure even if `folder` already has its file.
    progress : callable, optional
        Called with the number of finished downloads and their total.

    Returns
    -------
    FetchResult
        The paths `downloaded` and already `present`, and the ids that `failed`, each with its cause.

    Raises
    ------
    TriasaError
        If an id, a file of ids, a URL or `folder` is invalid. A failed download does not raise.
    """
    mirror = _parse_mirror("mirror", mirror)
    alphafold_mirror = _parse_mirror("alphafold_mirror", alphafold_mirror)
    directory = Path(folder)
    if directory.exists() and not directory.is_dir():
        raise UsageError(f"{directory}: the output must be a directory, and this is a file")
    result = FetchResult()
    downloader = Downloader(_CONNECTION_COUNT)
    requests: dict[str, tuple[Callable[[], bytes], Path]] = {}
    for structure_id in _parse_ids(as_list(ids)):
        if parse_pdb_id(structure_id):
            download = partial(repositories.download_pdb_entry, downloader, structure_id, mirror)
            path = directory / f"{structure_id}.cif.gz"
        else:
            download = partial(
                repositories.download_alphafold_model, downloader, structure_id, alphafold_mirror
            )
            path = directory / f"{structure_id}.cif"
        if path.exists() and not replace:
            result.present.append(path)
        else:
            requests[structure_id] = download, path
    for index_path in repositories.INDEX_PATHS if indexes else ():
        path = directory / Path(index_path).name
        requests[path.name] = partial(repositories.download_index, downloader, index_path, mirror), path

    with downloader, ThreadPoolExecutor(_CONNECTION_COUNT) as executor:
        try:
            futures = {name: executor.submit(_save_download, *request) for name, request in requests.items()}
            for done_count, (name, future) in enumerate(futures.items(), 1):
                try:
                    future.result()
                    result.downloaded.append(requests[name][1])
                except TriasaError as error:
                    result.failed.append((name, str(error)))
                progress(done_count, len(futures))
        finally:
            executor.shutdown(cancel_futures=True)
    return result
