"""The notations for amino acid substitutions: L99A, A:L99A, LA99G (SKEMPI) and p.Leu99Ala (HGVS)."""

import re
from functools import lru_cache
from typing import NamedTuple

from triasa.core.contexts import AMINO_ACIDS
from triasa.core.residue_names import get_residue_letter
from triasa.formats.tables.cells import parse_residue_number

_THREE_LETTER_NAMES = (
    "ALA|CYS|ASP|GLU|PHE|GLY|HIS|ILE|LYS|LEU|MET|MSE|ASN|PRO|GLN|ARG|SER|THR|VAL|TRP|TYR|XAA"
)
_RESIDUE = rf"(?:{_THREE_LETTER_NAMES}|[{AMINO_ACIDS}X])"
# A stop, synonymous, deleted, duplicated or frameshifted residue is a site too.
_MUTANT = rf"(?:{_RESIDUE}?(?-i:fs)(?:\*|TER|X)?\d*|TER|STOP|DEL|DUP|{_RESIDUE}|[*=?-])"
_ONE_LETTER_MUTANTS = frozenset(AMINO_ACIDS)
_SEPARATOR = r"[\s,;/+|:_]+|$"
_CHAIN_PREFIX = r"(?:([A-Z0-9]{1,4}(?:-\d+)?)[:._] ?)??"
# Groups: chain prefix, wild type, SKEMPI's chain, number, insertion code.
_SITE = rf"{_CHAIN_PREFIX}({_RESIDUE})([A-Z])?? ?(-?\d{{1,9}})"
_SUBSTITUTION = re.compile(
    rf"({_SITE}([A-Z])?? ?(?:(?:-?>|→) ?)?{_MUTANT})(?:{_SEPARATOR})", re.IGNORECASE | re.ASCII
)
_BARE_SITE = re.compile(_SITE, re.IGNORECASE | re.ASCII)
# The prefix is a chain if it is short, and otherwise a gene, a transcript or a cDNA change.
_HGVS_PREFIX = re.compile(r"(?:(\w{1,2}(?:-\d+)?):|\S+:|\S+ \()?p\.")
_HGVS_DECORATION = re.compile(r"(?<!\w)p\.|[()\[\]]")
_RESIDUE_CELL = re.compile(_RESIDUE, re.IGNORECASE | re.ASCII)
_MUTANT_CELL = re.compile(f"{_MUTANT}?", re.IGNORECASE | re.ASCII)


class Site(NamedTuple):
    """A mutated position, in the table's numbering."""

    chain: str | None
    number: int
    insertion_code: str  # upper case; "" if there is none
    wild_type: str  # one letter


type Mutation = tuple[str, Site | None]  # its text, and its site unless the text is invalid


def parse_mutations(text: str) -> list[Mutation]:
    """Return each substitution in one cell. A cell with any invalid part is a single invalid mutation."""
    # A mutational scan has 19 mutations per site, so the text before a one-letter mutant is parsed once.
    if text[-1:] in _ONE_LETTER_MUTANTS and text.isalnum() and (site := _parse_plain_site(text[:-1])):
        return [(text, site)]
    notation, chain = text.replace("−", "-"), None
    if "p." in notation and (prefix := _HGVS_PREFIX.match(notation)):
        notation, chain = _HGVS_DECORATION.sub("", notation[prefix.end() :]), prefix[1]
    mutations: list[Mutation] = []
    offset = 0
    while match := _SUBSTITUTION.match(notation, offset):
        mutation_text, prefix_chain, wild_type, infix_chain, number, insertion_code = match.groups()
        chain = prefix_chain or chain  # A:L99A,G100S are both in chain A
        mutations.append(
            (mutation_text, _create_site(infix_chain or chain, number, insertion_code, wild_type))
        )
        if (offset := match.end()) == len(notation):
            return mutations
    if site := _parse_plain_site(notation):
        return [(notation, site._replace(chain=site.chain or chain))]
    return [(text, None)]


def parse_mutation_cells(wild_type: str, position: str, insertion_code: str, mutant: str) -> Mutation:
    """Return the substitution that separate cells give. `insertion_code` and `mutant` may be empty."""
    try:
        number, suffix = parse_residue_number(position)
    except ValueError:
        return f"{wild_type}{position}{mutant}", None
    insertion_code = suffix or insertion_code.strip("?.-")
    text = f"{wild_type}{number}{insertion_code}{mutant}"
    if not (_RESIDUE_CELL.fullmatch(wild_type) and _MUTANT_CELL.fullmatch(mutant)):
        return text, None
    return text, _create_site(None, str(number), insertion_code, wild_type)


@lru_cache(1 << 16)
def _parse_plain_site(text: str) -> Site | None:
    """Parse a site with no mutant and no insertion code, such as L99 or A:L99."""
    if not (match := _BARE_SITE.fullmatch(text)):
        return None
    prefix_chain, wild_type, infix_chain, number = match.groups()
    return _create_site(infix_chain or prefix_chain, number, None, wild_type)


def _create_site(chain: str | None, number: str, insertion_code: str | None, wild_type: str) -> Site:
    letter = wild_type.upper() if len(wild_type) == 1 else get_residue_letter(wild_type)
    return Site(chain, int(number), (insertion_code or "").upper(), letter)
