"""`triasa.predict`: accessibility from sequence."""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import pandas as pd

from triasa.api.models import create_predictor
from triasa.core.arguments import PathLike, ProgressCallback, ignore_progress
from triasa.core.errors import UsageError
from triasa.formats.sequence.fasta import parse_fasta, read_fasta
from triasa.formats.sequence.records import Record, parse_chains
from triasa.homology.profiles import SearchProgram
from triasa.prediction.dataframe import predict_dataframe
from triasa.reference import Reference

_PATH_PATTERN = re.compile(r"[/\\]|\.[A-Za-z][a-z0-9]{0,5}$")
_SLASH_SEPARATED_CHAINS = re.compile(r"[A-Z][A-Z\s:/*-]*")


def predict(
    sequences: Any,
    model: PathLike | None = None,
    *,
    reference: PathLike | Reference | None = None,
    threshold: float | None = None,
    profiles: PathLike | None = None,
    search: PathLike | None = None,
    search_with: SearchProgram | None = None,
    encoder: PathLike | None = None,
    progress: ProgressCallback = ignore_progress,
    download_progress: ProgressCallback = ignore_progress,
) -> pd.DataFrame:
    """Predict the solvent accessibility of each residue from sequence.

    Parameters
    ----------
    sequences : str, path, SeqRecord, mapping or iterable
        A FASTA file or its text, a sequence, a SeqRecord, a mapping from id to sequence, or an iterable of
        any of these but mappings. `:` and `/` separate chains, which get the ids ID_1, ID_2 and so on.
    model : str or path, optional
        "esm-fast", "esm", "window", "balanced", "lookup", or the directory of a trained model. The default
        is "esm-fast", which downloads its encoder on first use; with `profiles` or `search` it is "window".
    reference : str, path or Reference, optional
        The maximum areas that `rsa` is a fraction of. The default is "hoa", or a two-state model's own.
    threshold : float, optional
        The RSA, from 0 to 1, from which a residue is exposed. The default is 0.25, or a two-state model's.
    profiles : path, optional
        A directory of ID.pssm or ID.a3m files.
    search : path, optional
        A FASTA file or BLAST database to search for each sequence's profile.
    search_with : {"hmmer", "psiblast"}, optional
        The program for `search`. The default, "hmmer", is built in.
    encoder : path, optional
        For the ESM models, a directory with the ESM-2 encoder, used instead of a download.
    progress : callable, optional
        Called with the number of chains done and their total.
    download_progress : callable, optional
        Called with the bytes done and the total while the encoder downloads.

    Returns
    -------
    pandas.DataFrame
        One row per residue, with `id`, `position` (from 1), `aa`, `asa` (Å²), `rsa`, `p_exposed` and
        `exposed` (0 or 1). The ESM models add an interval for `asa` and `rsa`, and `ss3` and `ss8` with the
        probability of each state.

    Raises
    ------
    TriasaError
        If a sequence or profile is invalid, an option does not apply to the model, or the encoder cannot be
        downloaded.
    """
    predictor = create_predictor(
        model,
        reference=reference,
        threshold=threshold,
        profiles=profiles,
        search=search,
        search_with=search_with,
        encoder=encoder,
        download_progress=download_progress,
    )
    return predict_dataframe(predictor, _iterate_records(sequences), progress)


def _iterate_records(sequences: Any) -> Iterator[Record]:
    if hasattr(sequences, "items"):  # a mapping or a Series
        for record_id, item in sequences.items():
            yield from _parse_item(record_id, item)
        return
    if hasattr(sequences, "upper") or not isinstance(sequences, Iterable):
        sequences = [sequences]
    for number, item in enumerate(sequences, 1):
        if isinstance(item, str) and item.lstrip().startswith(">"):
            yield from parse_fasta(item)
        elif isinstance(item, os.PathLike) or (isinstance(item, str) and _is_path(item)):
            yield from read_fasta(Path(item).expanduser())
        else:
            yield from _parse_item(getattr(item, "id", number), item)


def _is_path(text: str) -> bool:
    """True for an existing file, and for text that looks like a path, unless it is upper-case chains."""
    if os.path.isfile(text):
        return True
    return bool(_PATH_PATTERN.search(text)) and not _SLASH_SEPARATED_CHAINS.fullmatch(text.strip())


def _parse_item(record_id: Any, item: Any) -> Iterator[Record]:
    text = getattr(item, "seq", item)
    if isinstance(text, bytes) or not hasattr(text, "upper"):  # str and Bio.Seq have this method
        raise UsageError(f"sequence {record_id} must be text or a SeqRecord, got {type(text).__name__}")

    def raise_with_prefix(error: Exception) -> None:
        raise type(error)(f"sequence {error}") from None

    return parse_chains(str(record_id), str(text), raise_with_prefix)
