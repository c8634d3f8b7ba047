"""The header records of a PDB file. Each function takes text in which a newline precedes every record."""

import re
from collections import defaultdict
from contextlib import suppress

import numpy as np
from numpy.typing import NDArray

from triasa.core.dates import parse_header_date
from triasa.core.records import PREDICTED, Header
from triasa.core.residue_names import get_residue_letter
from triasa.core.structure import AssemblyGenerator, Details, ResidueKey, Topology, UniProtRange
from triasa.formats.structure.columns import compute_box_vectors

_RESOLUTION = re.compile(rb"\nREMARK   2 RESOLUTION\. *(\d+\.?\d*)")
_REFINED_RESOLUTION = re.compile(rb"\nREMARK   3 +RESOLUTION RANGE HIGH \(ANGSTROMS\) *: *(\d+\.?\d*)")
_R_WORK = re.compile(rb"\nREMARK   3 +R VALUE +\(WORKING SET[^)\n]*\) *: *(\d?\.\d+)")
_R_ALL = re.compile(rb"\nREMARK   3 +R VALUE +\(WORKING \+ TEST SET[^)\n]*\) *: *(\d?\.\d+)")
_PREDICTOR = re.compile(
    rb"ALPHAFOLD|COLABFOLD|ESMFOLD|OPENFOLD|ROSETTAFOLD|SWISS-MODEL|BOLTZ-|CHAI-1|\nPARENT N/A"
)
_DECIMAL_NUMBER = re.compile(r"-?\d*\.\d+")


def read_header(text: bytes) -> Header:
    method_text = " ".join(line[10:72].strip() for line in _get_records(text, b"EXPDTA")).upper()
    method = "; ".join(
        part.partition(",")[0].strip() for part in method_text.split(";")
    )  # NMR, 20 STRUCTURES
    resolution = _search_number(text, _RESOLUTION, _REFINED_RESOLUTION)
    r_factor = _search_number(text, _R_WORK, _R_ALL)
    return Header(
        infer_method(method, resolution or r_factor, text), resolution, r_factor, parse_header_date(text)
    )


def infer_method(declared_method: str, experimental_value: float | None, description: bytes) -> str | None:
    """Return the method. A predictor declares none, and no resolution, but names itself in `description`."""
    if declared_method.startswith("THEORETICAL") or (
        not declared_method and not experimental_value and _PREDICTOR.search(description.upper())
    ):
        return PREDICTED
    return declared_method or None


def _search_number(text: bytes, *patterns: re.Pattern[bytes]) -> float | None:
    match = next(filter(None, (pattern.search(text) for pattern in patterns)), None)
    return float(match[1]) or None if match else None


def _get_records(text: bytes, prefix: bytes) -> list[str]:
    """Return the first group of consecutive lines that start with `prefix`, padded to 80 columns."""
    lines = []
    start = text.find(b"\n" + prefix) + 1
    while start and text.startswith(prefix, start):
        end = text.find(b"\n", start) + 1
        lines.append(text[start : end or None].rstrip().decode("latin-1").ljust(80))
        start = end
    return lines


def read_box(text: bytes, default: NDArray[np.float32] | None) -> NDArray[np.float32] | None:
    """Return the cell vectors of the CRYST1 record, or `default` if there is no such record."""
    for line in _get_records(b"\n" + text, b"CRYST1"):
        cell = [float(number) for number in _DECIMAL_NUMBER.findall(line[6:55])]
        return compute_box_vectors(cell) if len(cell) == 6 else None
    return default


def read_details(text: bytes, details: Details, topology: Topology, line_width: int) -> None:
    """Fill the fields of `topology` that `details` requests. Records that cannot be parsed are ignored."""
    if Details.ASSEMBLIES in details:
        topology.assemblies = _read_assemblies(
            [line[10:line_width] for line in _get_records(text, b"REMARK 350")]
        )
    if Details.SEQUENCES in details:
        topology.sequences = _read_sequences(_get_records(text, b"SEQRES"))
        topology.uniprot_ranges = _read_uniprot_ranges(_get_records(text, b"DBREF"))
    if Details.DISULFIDES in details:
        topology.disulfides = _read_disulfides(_get_records(text, b"SSBOND"))


def _read_assemblies(lines: list[str]) -> dict[str, list[AssemblyGenerator]]:
    """Parse REMARK 350. An assembly with an incomplete operator has no generators."""
    groups: dict[str, list[tuple[list[str], list[list[str]]]]] = defaultdict(list)
    assembly_id = "1"
    for line in lines:
        label, _, value = line.strip().partition(":")
        if label.startswith("BIOMT"):
            if groups.get(assembly_id):
                groups[assembly_id][-1][1].append(_DECIMAL_NUMBER.findall(label))
        elif label == "BIOMOLECULE":
            assembly_id = value.strip()
        elif label.endswith("CHAINS"):
            if label.startswith("APPLY") or not groups[assembly_id]:
                groups[assembly_id].append(([], []))
            chain_ids = value.replace(",", " ").split()
            groups[assembly_id][-1][0].extend("" if chain == "NULL" else chain for chain in chain_ids)
    assemblies: dict[str, list[AssemblyGenerator]] = {}
    for assembly_id, generators in groups.items():
        is_complete = all(len(rows) % 3 == 0 and {*map(len, rows)} == {4} for _, rows in generators)
        assemblies[assembly_id] = [
            AssemblyGenerator(tuple(chain_ids), False, np.array(rows, np.float64).reshape(-1, 3, 4))
            for chain_ids, rows in generators
            if is_complete
        ]
    return assemblies


def _read_sequences(lines: list[str]) -> dict[str, str]:
    sequences: dict[str, str] = defaultdict(str)
    for line in lines:
        sequences[line[10:12].strip()] += "".join(map(get_residue_letter, line[19:70].split()))
    return {chain_id: sequence for chain_id, sequence in sequences.items() if sequence.strip("X")}


def _parse_residue_key(chain_field: str, number_field: str) -> ResidueKey:
    """`number_field` ends with the insertion code."""
    return ResidueKey(chain_field.strip(), int(number_field[:-1]), number_field[-1].strip())


def _read_uniprot_ranges(lines: list[str]) -> list[UniProtRange]:
    ranges = []
    for line, next_line in zip(lines, [*lines[1:], ""], strict=False):
        if line.startswith("DBREF2") or line[26:32].strip() not in ("UNP", "SWS", "TREMBL"):
            continue
        if line.startswith("DBREF1"):  # the accession is too long for one record
            accession, start, end = next_line[18:40], next_line[45:55], next_line[57:67]
        else:
            accession, start, end = line[33:41], line[55:60], line[62:67]
        with suppress(ValueError):
            first, last = (_parse_residue_key(line[11:13], field) for field in (line[14:19], line[20:25]))
            ranges.append(UniProtRange(accession.strip(), int(start), int(end), first, last, None))
    return ranges


def _read_disulfides(lines: list[str]) -> list[tuple[ResidueKey, ResidueKey]]:
    bonds = []
    for line in lines:
        with suppress(ValueError):
            first = _parse_residue_key(line[14:16], line[17:22])
            bonds.append((first, _parse_residue_key(line[28:30], line[31:36])))
    return bonds
