"""Column names in users' tables: synonyms, and the units that a header states."""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache

from triasa.core.errors import InputError

type RequiredColumns = Sequence[str | tuple[str, ...]]  # a tuple lists alternatives

# Normalised synonyms of each canonical name, in order of preference.
_SYNONYMS = {
    name: (name, *synonyms.split())
    for name, synonyms in {
        "entry_id": "entry pdb_id pdbid pdb pdb_code pdbcode pdb_entry idcode structure_id "
        "protein protein_id sequence_id id",
        "chain": "chain_id chainid pdb_chain auth_asym_id",
        "position": "pos",
        "resnum": "residue_number residue_no residue_num res_num res_no resno resi resid resseq",
        "icode": "insertion_code ins_code",
        "aa": "amino_acid resname resn residue",
        "context": "tripeptide",
        "asa": "sasa acc area",
        "ss": "q8 ss8 secondary_structure",
        "max_asa": "maxasa max_sasa max_acc",
        "method": "experimental_method experiment_method exp_method exptl_method experiment_type "
        "experimental_technique exp_type expdta technique structure_determination_method experiment",
        "resolution": "refinement_resolution refine_ls_d_res_high ls_d_res_high d_res_high d_min "
        "high_resolution_limit resol resolu res",
        "r_factor": "rfactor r_value r_work rwork rvalue r_value_work r_factor_work rfac "
        "refine_ls_r_factor_r_work ls_r_factor_r_work r_observed",
        "deposited": "deposition_date deposit_date dep_date date_deposited initial_deposition_date "
        "accession_date",
    }.items()
}
# Used when no synonym is present.
_NAME_PATTERNS = {"resolution": re.compile(r"(?!low_)(\w+_)?resolution(?!_low)(_\w+)?")}
_AREA_COLUMNS = ("asa", "max_asa", "asa_alone")

_BRACKETS = re.compile(r"[(\[].*?[)\]]")
_UNIT_SUFFIX = re.compile(r"(?<=.)_(?:in_)?(?:(?:nm|å|angstroms?)(?:_?2)?|a_?2|percent|pct|deg|rad)$")


def _compile_unit_pattern(units: str) -> re.Pattern[str]:
    """Match any of `units` where it is not part of a longer word."""
    return re.compile(rf"(?<![^\W\d_])(?:{units})(?![^\W\d_])")


_NANOMETRE = _compile_unit_pattern(r"nm|nanomet(?:er|re)s?")
_RADIAN = _compile_unit_pattern(r"rad|radians?")
_PERCENT = re.compile(rf"%|{_compile_unit_pattern('percent(?:age)?|pct').pattern}")
_FRACTION = _compile_unit_pattern(r"rel|relative|frac|fraction(?:al)?|ratio|norm|normali[sz]ed|0-1")
_UNSUPPORTED_UNIT = _compile_unit_pattern(r"[pμmc]?m(?=\W*2)|bohr|a\.u|(?:nm|å|a)\W*3")


class MissingColumnsError(InputError):
    """The table lacks a required column."""


def _fold_case(name: str) -> str:
    """Lower case, with ² as 2 and the ångström sign as å."""
    return unicodedata.normalize("NFKC", name).lower()


@lru_cache(1 << 12)
def normalise_column_name(name: str) -> str:
    """Remove letter case, punctuation and the unit: "Max ASA (Å²)" is max_asa."""
    return _UNIT_SUFFIX.sub("", re.sub(r"[\W_]+", "_", _BRACKETS.sub("", _fold_case(name))).strip("_"))


def has_percent_unit(name: str) -> bool:
    return bool(_PERCENT.search(_fold_case(name)))


def _has_relative_unit(name: str) -> bool:
    return has_percent_unit(name) or bool(_FRACTION.search(_fold_case(name)))


def find_columns(names: Sequence[str], column: str) -> list[int]:
    """Return the indices of the best matches for a canonical or literal name. Several are an ambiguity."""
    if column not in _SYNONYMS and column in names:
        return [index for index, name in enumerate(names) if name == column]
    keys = [normalise_column_name(name) for name in names]
    synonyms = _SYNONYMS.get(column, (normalise_column_name(column) or column,))
    matches = [index for index, key in enumerate(keys) if key in synonyms]
    if not matches and (pattern := _NAME_PATTERNS.get(column)):
        return [index for index, key in enumerate(keys) if pattern.fullmatch(key)]
    if column in _AREA_COLUMNS:  # "ASA (Å²)" is preferred to "ASA (%)"
        matches = [index for index in matches if not _has_relative_unit(names[index])] or matches
    best_key = min((keys[index] for index in matches), key=synonyms.index, default=None)
    return [index for index in matches if keys[index] == best_key]


def _find_missing_columns(names: Sequence[str], required: RequiredColumns) -> list[str]:
    choices = [(item,) if isinstance(item, str) else item for item in required]
    return [
        " or ".join(choice) for choice in choices if not any(find_columns(names, column) for column in choice)
    ]


def require_columns(names: Sequence[str], required: RequiredColumns) -> None:
    find_header_row([names], required)


def find_header_row(rows: Sequence[Sequence[str]], required: RequiredColumns) -> int:
    """Return the index of the first row that has the required column names."""
    fewest_missing = _find_missing_columns([], required)
    for index, row in enumerate(rows):
        if not (missing := _find_missing_columns(row, required)):
            return index
        fewest_missing = min(fewest_missing, missing, key=len)
    raise MissingColumnsError(f"no column named {'; '.join(fewest_missing)}")


def get_length_factor(name: str) -> int:
    """Return the factor from the unit in a column name to Å."""
    if unit := _UNSUPPORTED_UNIT.search(_fold_case(name)):
        raise InputError(f"column {name!r} has the unsupported unit {unit[0]!r}; use Å or nm")
    return 10 if _NANOMETRE.search(_fold_case(name)) else 1


def get_area_factor(name: str) -> int:
    """Return the factor from the unit in a column name to Å²."""
    if _has_relative_unit(name):
        kind = "a percentage" if has_percent_unit(name) else "a fraction"
        raise InputError(f"column {name!r} is {kind}, not an area in Å² or nm²; name it rsa if it is RSA")
    return get_length_factor(name) ** 2


def has_radian_unit(name: str) -> bool:
    return bool(_RADIAN.search(_fold_case(name)))
