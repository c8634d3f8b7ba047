"""Assembly operators from pdbx_struct_assembly_gen and pdbx_struct_oper_list."""

import math
import re

import numpy as np
from numpy.typing import NDArray

from triasa.core.structure import AssemblyGenerator
from triasa.formats.structure.cif_model import CifSource, read_rows

MAX_OPERATOR_COUNT = 100_000  # in all assemblies of a file; the capsid 1m4x has about 2,100

_OPERATOR_ITEMS = [
    item
    for row in "123"
    for item in (f"matrix[{row}][1]", f"matrix[{row}][2]", f"matrix[{row}][3]", f"vector[{row}]")
]
_RANGE = re.compile(r"(\d{1,9})-(\d{1,9})")
_FACTOR = re.compile(r"[^()]+")


def read_assemblies(source: CifSource, uses_label_ids: bool) -> dict[str, list[AssemblyGenerator]]:
    """Return the generators by assembly id.

    An assembly whose operators are undefined, or would exceed MAX_OPERATOR_COUNT, has an empty list: the
    file's own coordinates can still be measured.
    """
    matrices = {row[0]: row[1:] for row in read_rows(source, "pdbx_struct_oper_list", "id", *_OPERATOR_ITEMS)}
    assemblies: dict[str, list[AssemblyGenerator]] = {}
    invalid_ids = set()
    remaining_count = MAX_OPERATOR_COUNT
    for assembly_id, expression, chain_list in read_rows(
        source, "pdbx_struct_assembly_gen", "assembly_id", "oper_expression", "asym_id_list"
    ):
        generators = assemblies.setdefault(assembly_id, [])
        try:
            operators = _expand_expression(expression, matrices, remaining_count)
        except KeyError, ValueError:
            invalid_ids.add(assembly_id)
            continue
        remaining_count -= len(operators)
        generators.append(
            AssemblyGenerator(tuple(chain_list.replace(",", " ").split()), uses_label_ids, operators)
        )
    return assemblies | {assembly_id: [] for assembly_id in invalid_ids}


def _expand_expression(
    expression: str, matrices: dict[str, tuple[str, ...]], max_count: int
) -> NDArray[np.float64]:
    """Expand "1,2", "(1-60)" or "(1-60)(61-88)". In a product, the rightmost operator applies first."""
    factors = [
        [_parse_term(term) for term in factor.split(",") if term]
        for factor in _FACTOR.findall("".join(expression.split()))
    ]
    if not factors or not 0 < math.prod(sum(map(len, terms)) for terms in factors) <= max_count:
        raise ValueError(f"oper_expression must give 1 to {max_count} operators, got {expression!r}")
    product, *right_factors = (
        np.array([matrices[str(key)] for term in terms for key in term], np.float64).reshape(-1, 3, 4)
        for terms in factors
    )
    for right in right_factors:
        composed = product[:, np.newaxis, :, :3] @ right
        composed[..., 3] += product[:, np.newaxis, :, 3]
        product = composed.reshape(-1, 3, 4)
    if not np.isfinite(product).all():
        raise ValueError(f"an operator of {expression!r} is not finite")
    return product


def _parse_term(term: str) -> range | list[str]:
    match = _RANGE.fullmatch(term)
    return range(int(match[1]), int(match[2]) + 1) if match else [term]
