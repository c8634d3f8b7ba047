"""A copy of a structure with a value for each residue in its B-factor column, for PyMOL or ChimeraX."""

import math
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, cast, get_args

import gemmi
import numpy as np
import pyarrow as pa
from numpy.typing import ArrayLike

from triasa.core.contexts import decode_sequence
from triasa.core.entry_ids import is_assembly_file, parse_file_name
from triasa.core.errors import InputError, UsageError, summarise_error
from triasa.core.structure import Details, ResidueKey, Structure
from triasa.files.atomic import write_file_atomically
from triasa.files.compression import prefix_errors, read_bytes
from triasa.formats.structure.gemmi_export import convert_to_gemmi, read_gemmi_structure
from triasa.formats.structure.objects import convert_structure_object
from triasa.formats.structure.reader import StructureFormat, detect_format, read_structure
from triasa.measurement.alignment import align_chain
from triasa.measurement.assemblies import build_assembly
from triasa.measurement.selection import select_atoms

NO_VALUE = -1.0  # the B-factor of ligands, water and residues without a value

_OUTPUT_FORMATS = {".pdb": "pdb", ".ent": "pdb", ".cif": "mmcif", ".mmcif": "mmcif"}

type Source = Path | Any  # a structure file, or a structure object of another library
type ResidueValues = Mapping[ResidueKey, float]


def check_painting_paths(source: Source, output: Path) -> None:
    """Raise UsageError for an unsupported suffix. Call it before the computation that is painted."""
    if output.suffix.lower() not in _OUTPUT_FORMATS:
        raise UsageError(f"the name of a painted structure must end in .pdb or .cif, got {output}")
    if isinstance(source, Path) and parse_file_name(source.name)[1] not in (*get_args(StructureFormat), None):
        raise UsageError(f"{source}: only a PDB, mmCIF, BinaryCIF, PQR or GRO file can be painted")


def paint_residues(
    source: Source,
    table: pa.Table,
    column: str,
    output: Path,
    inputs: Iterable[Path] = (),
    *,
    assembly: str | None = None,
) -> int:
    """Paint `column` by the table's `chain`, `resnum` and `icode`. Returns the number of painted residues.

    With `assembly`, every copy in that assembly is written.
    """
    check_painting_paths(source, output)
    rows = zip(*(table[name].to_pylist() for name in ("chain", "resnum", "icode", column)), strict=True)
    values = {
        ResidueKey(chain or "", resnum, icode or ""): value
        for chain, resnum, icode, value in rows
        if value is not None
    }
    return _write_painted_copy(source, values, output, inputs, assembly)


def paint_sequences(
    source: Source, values: Mapping[str, ArrayLike], output: Path, inputs: Iterable[Path] = ()
) -> int:
    """Paint each chain with the values of its best-matching sequence. Returns as `paint_residues` does.

    A chain may lack residues of its sequence, and may have tags or a few mutations.
    """
    check_painting_paths(source, output)
    name, structure = _read_source(source)
    label = source if isinstance(source, Path) else name
    with prefix_errors(label):
        selection = select_atoms(structure)
    keys = [*map(ResidueKey, *(column.tolist() for column in selection.get_residue_keys()), strict=True)]
    chain_index = selection.chain_index
    residue_values: dict[ResidueKey, float] = {}
    for chain in np.unique(chain_index):
        rows = np.flatnonzero(chain_index == chain)
        if alignment := align_chain(decode_sequence(selection.aa[rows]), selection.bonded[rows], values):
            aligned_values = np.asarray(values[alignment.sequence], float)[alignment.sequence_indices]
            aligned_keys = [keys[row] for row in rows[alignment.chain_indices]]
            residue_values.update(zip(aligned_keys, aligned_values.tolist(), strict=True))
    if not residue_values:
        raise InputError(f"{label}: none of its chains matches a given sequence")
    return _write_painted_copy(source, residue_values, output, inputs)


def _read_file(path: Path) -> tuple[bytes, StructureFormat]:
    data = read_bytes(path)
    with prefix_errors(path):
        return data, cast(StructureFormat | None, parse_file_name(path.name)[1]) or detect_format(data)


def _read_source(source: Source) -> tuple[str, Structure]:
    """The entry id, and the structure with the chain ids and residue numbers that measurements have."""
    details = Details.ASSEMBLIES | Details.LABEL_IDS
    if not isinstance(source, Path):
        return convert_structure_object(source, details)
    data, format = _read_file(source)
    with prefix_errors(source):
        return parse_file_name(source.name)[0], read_structure(
            data, format, details, is_assembly_file(source.name)
        )


def _create_copy(source: Source, assembly: str | None) -> gemmi.Structure:
    """The first model or the assembly, under the entry id that the file states, or else the file's name."""
    if isinstance(source, Path):
        data, format = _read_file(source)
        with prefix_errors(source):
            copy = read_gemmi_structure(data, format, is_assembly_file(source.name))
        del copy[1:]
        entry_id = dict(copy.info).get("_entry.id") or parse_file_name(source.name)[0]
    else:
        entry_id, structure = _read_source(source)
        copy = convert_to_gemmi(structure)
    if assembly is not None:
        copy = convert_to_gemmi(build_assembly(_read_source(source)[1], assembly))
    copy.name = copy.info["_entry.id"] = re.sub(r"[^\w.-]", "_", entry_id, flags=re.ASCII)
    copy.setup_entities()
    return copy


def _write_painted_copy(
    source: Source, values: ResidueValues, output: Path, inputs: Iterable[Path], assembly: str | None = None
) -> int:
    structure = _create_copy(source, assembly)
    no_anisotropy = gemmi.SMat33f(0, 0, 0, 0, 0, 0)
    painted_keys = set()
    for chain in structure[0]:
        for residue in chain:
            key = ResidueKey(chain.name, residue.seqid.num or 0, residue.seqid.icode.strip())
            value = values.get(key, math.nan)
            # A water or a ligand can have the same key as an amino acid.
            if math.isfinite(value) and residue.find_atom("CA", "*") and residue.find_atom("N", "*"):
                painted_keys.add(key)
            else:
                value = NO_VALUE
            for atom in residue:
                atom.b_iso, atom.aniso = value, no_anisotropy
    if _OUTPUT_FORMATS[output.suffix.lower()] == "mmcif":
        if structure.input_format != gemmi.CoorFormat.Mmcif:
            structure.assign_label_seq_id(force=True)  # viewers connect residues by it
        text = structure.make_mmcif_document().as_string()
    else:
        text = _format_pdb(structure, output)
    with write_file_atomically(
        output, [source, *inputs] if isinstance(source, Path) else inputs
    ) as temporary_path:
        temporary_path.write_text(text, encoding="utf-8")
    return len(painted_keys)


def _format_pdb(structure: gemmi.Structure, output: Path) -> str:
    try:
        for chain in structure[0]:
            if len(chain.name) > 1:
                raise ValueError(f"chain id {chain.name!r} has more than 1 character")
            if long_name := next((residue.name for residue in chain if len(residue.name) > 3), None):
                raise ValueError(f"residue name {long_name!r} has more than 3 characters")
        return structure.make_pdb_string()
    except (RuntimeError, ValueError) as error:
        raise UsageError(
            f"{output}: PDB format cannot hold this structure ({summarise_error(error)}); use .cif"
        ) from None
