"""A structure to DSSP output, through the atom selection and the kernels that every command uses."""

from collections.abc import Collection

import numpy as np
from numpy.typing import NDArray

from triasa.core.contexts import SYMBOLS
from triasa.core.dssp_options import DsspOptions
from triasa.core.dssp_records import DsspResidues
from triasa.core.structure import Details, ResidueKey, Structure
from triasa.formats.dssp.classic_writer import format_classic
from triasa.formats.dssp.title_records import read_title_records
from triasa.geometry.backbone import CA
from triasa.geometry.dssp_annotation import annotate_backbone
from triasa.measurement.omissions import Omissions
from triasa.measurement.residues import Frame, measure_atom_areas
from triasa.measurement.selection import Selection, select_atoms

REQUIRED_DETAILS = Details.DISULFIDES | Details.LABEL_IDS | Details.SOURCE


def render_dssp(
    structure: Structure, options: DsspOptions, chains: Collection[str] | None = None
) -> tuple[bytes, Omissions]:
    """The output for the first model of a structure that was read with REQUIRED_DETAILS."""
    selection = select_atoms(structure, chains=chains)
    residues = _measure_residues(selection, structure.coordinates[0], options)
    if options.output_format == "dssp":
        return format_classic(residues, read_title_records(structure)), selection.omissions
    from triasa.formats.dssp.mmcif_writer import format_mmcif  # imports gemmi

    output = format_mmcif(
        structure, residues, write_other=options.write_other, dssp_categories=options.dssp_categories
    )
    return output, selection.omissions


def _measure_residues(selection: Selection, frame: Frame, options: DsspOptions) -> DsspResidues:
    backbone = selection.take_coordinates(frame, selection.backbone_atoms.ravel()).reshape(-1, 4, 3)
    asa = None
    if options.accessibility or options.output_format == "dssp":
        asa = selection.sum_per_residue(measure_atom_areas(selection, frame))
    chain, resnum, icode = selection.get_residue_keys()
    is_proline = selection.aa == SYMBOLS.index("P")
    return DsspResidues(
        chain=chain,
        resnum=resnum,
        icode=icode,
        residue_name=selection.topology.atoms.residue_name.take(selection.first_atoms),
        bonded=selection.bonded,
        ca_coordinates=backbone[:, CA],
        asa=asa,
        disulfides=_index_disulfides(selection.topology.disulfides, chain, resnum, icode),
        annotation=annotate_backbone(backbone, selection.bonded, is_proline, options.min_pp_stretch),
    )


def _index_disulfides(
    disulfides: list[tuple[ResidueKey, ResidueKey]],
    chain: NDArray[np.str_],
    resnum: NDArray[np.int32],
    icode: NDArray[np.str_],
) -> list[tuple[int, int]]:
    """The residue indices of the disulfides between measured residues."""
    if not disulfides:
        return []
    indices = {
        key: index
        for index, key in enumerate(zip(chain.tolist(), resnum.tolist(), icode.tolist(), strict=True))
    }
    return [
        (indices[first], indices[second])
        for first, second in disulfides
        if first in indices and second in indices
    ]
