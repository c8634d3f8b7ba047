"""Parsing of a record's text into upper-case, one-letter protein sequences."""

import re
import string
from collections.abc import Callable, Iterator

from triasa.core import limits
from triasa.core.errors import InputError
from triasa.core.scales import THREE_LETTER

type Record = tuple[str, str]  # id, sequence
type ErrorCallback = Callable[[InputError], None]

_CHAIN_SEPARATOR = re.compile("[:/]")  # ColabFold's and ProteinMPNN's
_DELETE_FORMATTING = str.maketrans(
    "", "", string.whitespace + string.digits + "-.\N{NO-BREAK SPACE}\N{ZERO WIDTH SPACE}"
)
_INVALID_CHARACTER = re.compile("[^A-Za-z]")
_WORD = re.compile("[A-Za-z]+")
_CAPITALISED_TRIPLETS = re.compile("(?:[A-Z][a-z]{2})+")
_LETTER_BY_NAME = {name.upper(): letter for letter, name in THREE_LETTER.items()}
_LETTER_BY_NAME |= {
    "ASX": "B",
    "GLX": "Z",
    "SEC": "U",
    "PYL": "O",
    "XAA": "X",
    "UNK": "X",
    "MSE": "M",
    "TER": "*",
}
_MIN_NUCLEOTIDE_LENGTH = 10


def raise_error(error: InputError) -> None:
    raise error


def parse_chains(record_id: str, text: str, on_error: ErrorCallback = raise_error) -> Iterator[Record]:
    """Yield each chain of a record. If `:` or `/` separates several, their ids are ID_1, ID_2 and so on."""
    chain_texts = [part for part in _CHAIN_SEPARATOR.split(text) if part.strip()] or [""]
    for number, chain_text in enumerate(chain_texts, 1):
        chain_id = f"{record_id}_{number}" if len(chain_texts) > 1 else record_id
        try:
            sequence = _parse_sequence(chain_text)
        except InputError as error:
            on_error(InputError(f"{chain_id}: {error}"))
        else:
            yield chain_id, sequence


def _parse_sequence(text: str) -> str:
    """Return upper-case residues without whitespace, numbering, alignment gaps or a final stop."""
    sequence = _convert_three_letter_codes(text).translate(_DELETE_FORMATTING).rstrip("*")
    if not sequence:
        raise InputError("the sequence is empty")
    if invalid := _INVALID_CHARACTER.search(sequence):
        cause = "a stop (*) inside the sequence" if invalid[0] == "*" else f"{invalid[0]!r} is not a residue"
        raise InputError(f"{cause}, at position {invalid.start() + 1}")
    if len(sequence) > limits.MAX_SEQUENCE_LENGTH:
        raise InputError(f"{len(sequence):,} residues is over the limit of {limits.MAX_SEQUENCE_LENGTH:,}")
    sequence = sequence.upper()
    if _is_nucleotide_sequence(sequence):
        raise InputError("this is a nucleotide sequence; translate it first")
    return sequence


def _convert_three_letter_codes(text: str) -> str:
    """Convert `Met Lys Val`, `MET-LYS-VAL` or `MetLysVal` to `MKV`. Other text is returned unchanged."""
    codes = _WORD.findall(text)
    if codes and len(codes[0]) > 3 and codes[0][:3].upper() in _LETTER_BY_NAME:
        letters = "".join(codes)
        triplets = re.findall(".{1,3}", letters)
        # Without separators or capitalisation, a repeat such as ALAALA is more likely in one-letter codes.
        is_varied = len(set(triplets)) >= 3 and all(code.upper() in _LETTER_BY_NAME for code in triplets)
        if is_varied or _CAPITALISED_TRIPLETS.fullmatch(letters):
            codes = triplets
    known_count = sum(len(code) == 3 and code.upper() in _LETTER_BY_NAME for code in codes)
    if known_count < 2 or 2 * known_count < len(codes):
        return text
    if unknown := next((code for code in codes if code.upper() not in _LETTER_BY_NAME), None):
        raise InputError(f"the sequence is in three-letter codes, but {unknown!r} is not an amino acid")
    return "".join(_LETTER_BY_NAME[code.upper()] for code in codes)


def _is_nucleotide_sequence(sequence: str) -> bool:
    """True if nearly all letters are bases, of three kinds or more; Gly-Ala repeats are peptides."""
    base_counts = [sequence.count(base) for base in "ACGTU"]
    is_mostly_bases = sum(base_counts) + sequence.count("N") >= 0.95 * len(sequence)
    return is_mostly_bases and len(sequence) >= _MIN_NUCLEOTIDE_LENGTH and sum(map(bool, base_counts)) >= 3
