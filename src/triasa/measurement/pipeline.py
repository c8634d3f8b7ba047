"""From a `Structure` as it was read to measured residues: assembly, selection, measurement, columns."""

from collections.abc import Collection

from triasa.core.records import Residues
from triasa.core.structure import Details, Structure
from triasa.measurement.assemblies import build_assembly
from triasa.measurement.columns import compute_included_columns
from triasa.measurement.omissions import Omissions
from triasa.measurement.options import MeasurementOptions
from triasa.measurement.residues import measure_for_database, measure_frame
from triasa.measurement.selection import select_atoms


def get_required_details(include: Collection[str] = ()) -> Details:
    """What a reader must parse for the `include` groups. It includes assembly 1, to compare with the file."""
    details = Details.ASSEMBLIES | Details.LABEL_IDS
    return details | Details.B_FACTORS if "confidence" in include else details


def prepare_structure(structure: Structure, options: MeasurementOptions, details: Details) -> Structure:
    """Repair a simulation frame, and build the assembly. An ensemble repairs each frame later."""
    if structure.boxes is not None and Details.ALL_MODELS not in details:
        from triasa.measurement.periodic import join_split_molecules

        structure = join_split_molecules(structure, structure.boxes[0].astype(float), options)
    return structure if options.assembly is None else build_assembly(structure, options.assembly)


def measure_structure(
    structure: Structure,
    options: MeasurementOptions,
    chains: Collection[str] | None = None,
    include: Collection[str] = (),
    for_database: bool = False,
) -> tuple[Residues, Omissions]:
    """Measure the first model of a structure that `prepare_structure` returned."""
    selection = select_atoms(structure, options, chains)
    measurement = (measure_for_database if for_database else measure_frame)(
        selection, structure.coordinates[0]
    )
    measurement.residues.included_columns = compute_included_columns(structure, measurement, include)
    return measurement.residues, selection.omissions
