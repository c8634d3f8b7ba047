"""Downloads from wwPDB's archives and from AlphaFold DB."""

import json
import re
from io import BytesIO
from typing import Any

from triasa.core.errors import InputError
from triasa.files.compression import open_decompressed, prefix_errors, read_within_limit
from triasa.files.http import Downloader, NotFoundError, is_http_url

PDB_ARCHIVE_URL = "https://files.wwpdb.org/pub/pdb"
# Organised by extended id. wwPDB has announced that it replaces the archive above in July 2027.
EXTENDED_PDB_ARCHIVE_URL = "https://files-beta.wwpdb.org/pub/wwpdb/pdb"
ALPHAFOLD_URL = "https://alphafold.ebi.ac.uk"
INDEX_PATHS = ("derived_data/index/resolu.idx", "derived_data/pdb_entry_type.txt")


def _download_data_file(downloader: Downloader, url: str) -> bytes:
    data = downloader.download_bytes(url)
    with prefix_errors(url):
        if not data or re.match(rb"\s*<", data):
            raise InputError(f"the response is {'a web page' if data else 'empty'}, not the file")
        if url.endswith(".gz"):
            read_within_limit(open_decompressed(BytesIO(data), url))  # verifies length and checksum
    return data


def download_pdb_entry(downloader: Downloader, pdb_id: str, mirror: str | None) -> bytes:
    """Return the gzipped mmCIF file, from the classic archive or, after any failure, the extended one."""
    extended_id = pdb_id if len(pdb_id) > 4 else f"pdb_0000{pdb_id}"
    shard = pdb_id[-3:-1]
    classic_url = f"{mirror or PDB_ARCHIVE_URL}/data/structures/divided/mmCIF/{shard}/{pdb_id}.cif.gz"
    entry_url = f"{mirror or EXTENDED_PDB_ARCHIVE_URL}/data/entries/{shard}/{extended_id}"
    extended_url = f"{entry_url}/structures/{extended_id}.cif.gz"
    urls = [classic_url, extended_url] if len(pdb_id) == 4 else [extended_url]
    errors = []
    for url in urls:
        try:
            return _download_data_file(downloader, url)
        except NotFoundError:
            continue
        except InputError as error:
            errors.append(str(error))
    raise InputError("; ".join(errors)) if errors else NotFoundError(f"not found at {' or '.join(urls)}")


def download_index(downloader: Downloader, index_path: str, mirror: str | None) -> bytes:
    url = f"{mirror or PDB_ARCHIVE_URL}/{index_path}"
    try:
        return _download_data_file(downloader, url)
    except NotFoundError:
        raise NotFoundError(
            f"not found at {url}. wwPDB has announced the removal of derived_data/. Structure files state "
            "their own method and resolution; for DSSP files and tables, give `ingest --metadata` a table "
            "with the columns entry_id, method and resolution"
        ) from None


def _select_model_url(predictions: list[dict[str, Any]], accession: str) -> str | None:
    """Select the single-chain model that starts first, then the longest. Other isoforms are listed too."""
    models = [
        model
        for model in predictions
        if model["uniprotAccession"] == accession and not model.get("isComplex")
    ]
    if not models:
        return None
    model = min(models, key=lambda model: (model.get("sequenceStart", 1), -model.get("sequenceEnd", 0)))
    return str(model["cifUrl"])


def download_alphafold_model(downloader: Downloader, accession: str, mirror: str | None) -> bytes:
    """Return the current mmCIF model. Its URL contains a version, so the API is asked for it."""
    api_url = f"{mirror or ALPHAFOLD_URL}/api/prediction/{accession}"
    try:
        response = downloader.download_bytes(api_url)
    except NotFoundError:
        response = b"[]"
    try:
        model_url = _select_model_url(json.loads(response), accession)
    except ValueError, KeyError, TypeError:
        raise InputError(f"{api_url}: the response is not a list of AlphaFold DB predictions") from None
    if model_url is None:
        raise NotFoundError(f"not found at {api_url}: AlphaFold DB has no model for this accession")
    if not is_http_url(model_url):
        raise InputError(f"{api_url}: cifUrl must be an http(s) URL, got {model_url[:200]!r}")
    return _download_data_file(downloader, model_url)
