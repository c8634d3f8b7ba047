"""Parsers for residues and contexts as users write them."""

import re
from functools import lru_cache

from triasa.core.contexts import ABSENT, SYMBOLS, UNKNOWN, get_context_names
from triasa.core.errors import UsageError
from triasa.core.residue_names import get_residue_letter


def parse_residue_code(text: str) -> int:
    """Return the symbol code of A or Ala, in any case. MSE is M; any other modified residue is X."""
    name = text.upper()
    if len(name) == 3 and name.isalnum():
        name = get_residue_letter(name)
    if len(name) != 1 or not "A" <= name <= "Z":
        raise ValueError("is not an amino acid" if text else "is missing")
    return SYMBOLS.index(name) if name in SYMBOLS else UNKNOWN


def parse_neighbour_code(text: str) -> int:
    return ABSENT if text == "." else parse_residue_code(text)


@lru_cache(1 << 15)  # each chunk of a large table repeats the same contexts
def parse_context_code(text: str) -> int:
    """Return the context code of QSG, Q-S-G or Gln-Ser-Gly, in any case; "." is an absent neighbour."""
    parts = re.split(r"[-–_ ]+", text.strip())
    if len(parts) == 1:
        parts = list(text) if len(text) == 3 else re.findall(r"\.|[^.]{3}|[^.]+", text)
    try:
        previous, central, following = parts
        codes = parse_neighbour_code(previous), parse_residue_code(central), parse_neighbour_code(following)
    except ValueError:
        raise ValueError(
            "is not a context such as QSG, Gln-Ser-Gly or .MK" if text else "is missing"
        ) from None
    return (codes[0] * len(SYMBOLS) + codes[1]) * len(SYMBOLS) + codes[2]


def normalise_context(text: str) -> str:
    """Return the three symbols of one of the 8,820 contexts, given in any spelling."""
    try:
        context = get_context_names()[parse_context_code(text)]
    except ValueError as error:
        raise UsageError(f"{text!r} {error}") from None
    if "X" in context:
        raise UsageError(f"{text!r} has a residue that is not one of the 20 amino acids")
    return context
