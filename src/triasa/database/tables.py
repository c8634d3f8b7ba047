"""The current tables and their comments. migrations/ creates them, and a test checks that the two agree."""

from typing import Any

from sqlalchemy import (
    BigInteger,
    Boolean,
    CheckConstraint,
    Column,
    Computed,
    Date,
    DateTime,
    Double,
    Enum,
    Integer,
    MetaData,
    String,
    Table,
    false,
)

from triasa.core.contexts import SYMBOLS
from triasa.core.records import SS_STATES

STORED_SCALES = ("ahmad", "tien", "tien-empirical", "sander", "miller", "rose", "chothia")

table_metadata = MetaData()

Symbol = Enum(*sorted(SYMBOLS), name="symbol", metadata=table_metadata)
SecondaryStructure = Enum(*SS_STATES, name="secondary_structure", metadata=table_metadata)


def _define_required(name: str, column_type: Any, comment: str) -> Column[Any]:
    return Column(name, column_type, nullable=False, comment=comment)


def _define_optional(name: str, column_type: Any, comment: str) -> Column[Any]:
    return Column(name, column_type, comment=comment)


def _define_experiment_columns() -> list[Column[Any]]:
    return [
        _define_required("entry_id", String, "The entry: a PDB id, or a file's name."),
        _define_optional("method", String, "The experimental method in wwPDB's terms, or PREDICTED."),
        _define_optional("resolution", Double, "Resolution, in Å."),
        _define_optional("r_factor", Double, "Crystallographic R-factor, as a fraction."),
        _define_optional("deposited", Date, "Date of deposition."),
        _define_optional("program", String, "The program that measured the areas."),
    ]


def _define_witness_columns(required: bool) -> list[Column[Any]]:
    define_column = _define_required if required else _define_optional
    return [
        define_column("entry_id", String, "The witness's entry."),
        define_column("chain", String, "The witness's chain."),
        define_column("position", Integer, "The witness's position in its chain."),
        define_column("resnum", Integer, "The witness's residue number."),
        define_column("icode", String, "The witness's insertion code."),
        _define_optional("ss", String, "The witness's secondary structure."),
    ]


def _define_counting_columns() -> list[Column[Any]]:
    return [
        _define_required("max_resolution", Double, "The poorest resolution that counts, in Å."),
        _define_required(
            "count_unknown", String, "Which entries of unknown quality count: precomputed, all or none."
        ),
    ]


_CONTEXT = "Previous, central and next residue."
_PRECOMPUTED = "Whether the areas were read from a DSSP file or a table, and not measured."
_STANDARD_OPTIONS = "Whether it was measured with DSSP's radii and probe, with only protein shielding."
_CHECKED = "Whether the witness and its neighbours were checked for missing atoms."
_CHECKSUM = "SHA-256 of the decompressed file, or of the entry's rows in a table."

entries = Table(
    "entries",
    table_metadata,
    *_define_experiment_columns(),
    _define_required("precomputed", Boolean, _PRECOMPUTED),
    _define_required("n_residues", Integer, "Its number of rows in residues."),
    _define_required("name", String, "The id without any parent directories."),
    _define_required("format", String, "The file's format: mmcif, bcif, pdb, dssp or table."),
    _define_required("source", String, "The file that it was loaded from."),
    _define_required("checksum", String, _CHECKSUM),
    _define_required("load_id", Integer, "The load that inserted it."),
    _define_required(
        "options", String, "The measurement options that differ from the defaults; empty for none."
    ),
    _define_required(
        "measurement_version", Integer, "The version of the measurement; 0 for precomputed areas."
    ),
    _define_required("standard_options", Boolean, _STANDARD_OPTIONS),
    comment="One row for each stored structure.",
)

# No index and no foreign key: they would slow every load and block later migrations.
residues = Table(
    "residues",
    table_metadata,
    _define_required("entry_id", String, "The entry."),
    _define_required("chain", String, "The author's chain id; empty when blank."),
    _define_required("position", Integer, "Index among the chain's modelled residues, from 1."),
    _define_required("resnum", Integer, "The author's residue number."),
    _define_required("icode", String, "Insertion code; empty when there is none."),
    _define_required("aa", Symbol, "The amino acid; X when non-standard."),
    _define_required(
        "prev_aa", Symbol, "The previous residue; a full stop at a chain's start or after a break."
    ),
    _define_required("next_aa", Symbol, "The next residue; a full stop at a chain's end or before a break."),
    _define_required("asa", Double, "Accessible surface area, in Å²."),
    _define_optional("ss", SecondaryStructure, "DSSP's secondary structure, with C for loop."),
    _define_optional("phi", Double, "Backbone angle phi, in degrees."),
    _define_optional("psi", Double, "Backbone angle psi, in degrees."),
    _define_required("beside_break", Boolean, "Whether it is beside a break inside its chain."),
    _define_optional(
        "complete", Boolean, "Whether it has all its heavy atoms; NULL when the file cannot show it."
    ),
    _define_optional("neighbours_complete", Boolean, "Whether its neighbours have all their heavy atoms."),
    _define_optional("binds_dna", Boolean, "Whether a heavy atom is within 3.5 Å of one of DNA."),
    Column("context", String, Computed("prev_aa || aa || next_aa", persisted=False), comment=_CONTEXT),
    _define_optional("asa_alone", Double, "Area in its chain alone, in Å²; NULL when that was not measured."),
    Column(
        "symmetry_copy",
        Boolean,
        server_default=false(),
        comment="Whether it is in a second or later copy of a chain in an assembly.",
    ),
    comment="Every residue loaded, whether it counts or not.",
)

metadata = Table(
    "metadata",
    table_metadata,
    *_define_experiment_columns(),
    _define_optional("precomputed", Boolean, _PRECOMPUTED),
    _define_optional("standard_options", Boolean, _STANDARD_OPTIONS),
    comment="The values from metadata files. They override headers, also of entries loaded later.",
)

settings = Table(
    "settings",
    table_metadata,
    _define_required(
        "min_count", Integer, "A context needs more observations than this to be its own reference."
    ),
    *_define_counting_columns(),
    _define_required("fallback", String, "What a rarer context takes: tripeptide, terminus, esa or none."),
    _define_required("floor", Double, "No reference is below this fraction of the extended-state area."),
    CheckConstraint("min_count >= 0"),
    CheckConstraint("max_resolution > 0"),
    CheckConstraint("count_unknown IN ('precomputed', 'all', 'none')"),
    CheckConstraint("fallback IN ('tripeptide', 'terminus', 'esa', 'none')"),
    CheckConstraint("floor BETWEEN 0 AND 1"),
    comment="One row: the settings that the views read.",
)

maxima_settings = Table(
    "maxima_settings",
    table_metadata,
    *_define_counting_columns(),
    comment="One row: the settings that the stored maxima were computed under.",
)

maxima = Table(
    "maxima",
    table_metadata,
    _define_required("context", String, _CONTEXT),
    _define_required("n", BigInteger, "Number of observations."),
    _define_required("hoa", Double, "Highest observed area, in Å²."),
    *_define_witness_columns(required=True),
    _define_required("checked", Boolean, _CHECKED),
    comment="The stored counts and maxima, kept current by every load. Query the view hoa instead.",
)

top_observations = Table(
    "top_observations",
    table_metadata,
    _define_required("prev_aa", Symbol, "The previous residue."),
    _define_required("aa", Symbol, "The amino acid."),
    _define_required("next_aa", Symbol, "The next residue."),
    _define_required("asa", Double, "The entry's highest observed area in this context, in Å²."),
    *_define_witness_columns(required=True)[:-1],
    _define_optional("ss", SecondaryStructure, "The witness's secondary structure."),
    _define_required("checked", Boolean, _CHECKED),
    comment="For each context, the witnesses of its few highest entries, which replace removed ones.",
)

hoa_history = Table(
    "hoa_history",
    table_metadata,
    _define_required("context", String, _CONTEXT),
    _define_optional("old_hoa", Double, "The maximum before the load, in Å²; NULL when the context was new."),
    _define_optional("new_hoa", Double, "The maximum after it, in Å²; NULL when no observation was left."),
    *_define_witness_columns(required=False),
    _define_required("changed_at", DateTime, "When, in UTC."),
    _define_required("load_id", Integer, "The load that changed it."),
    comment="One row each time a load changes a maximum.",
)

loads = Table(
    "loads",
    table_metadata,
    _define_required("load_id", Integer, "The load's number, from 1."),
    _define_required("action", String, "The kind of load: ingest, remove, settings or repair."),
    _define_required("started_at", DateTime, "When it began, in UTC."),
    _define_required("version", String, "The version of triasa."),
    comment="One row for each command that changed the database.",
)

files = Table(
    "files",
    table_metadata,
    _define_required("file", String, "The file on disk."),
    _define_required("member", String, "The path inside it, if it is an archive."),
    _define_required("stamp", String, "The file's size and times when it was read."),
    _define_optional("name", String, "The name of an entry that it contains."),
    _define_optional("format", String, "That entry's format."),
    _define_optional("checksum", String, _CHECKSUM),
    _define_optional("skipped", String, "Why it has nothing to load."),
    comment="The contents of each file when it was last read, so that an unchanged one is not read again.",
)

amino_acids = Table(
    "amino_acids",
    table_metadata,
    _define_required("aa", Symbol, "The one-letter code."),
    _define_required("name", String, "The three-letter code."),
    *(
        _define_optional(scale.replace("-", "_"), Double, f"Maximum area on the {scale} scale, in Å².")
        for scale in STORED_SCALES
    ),
    comment="The 20 amino acids with their published maximum areas, and X with none.",
)

tripeptide_areas = Table(
    "tripeptide_areas",
    table_metadata,
    _define_required("context", String, _CONTEXT),
    _define_required("q25", Double, "Lower quartile of the central residue's area, in Å²."),
    _define_required("median", Double, "Median of that area, in Å²."),
    _define_required("q99", Double, "99th percentile of that area, the highest possible area (HPA), in Å²."),
    _define_required("side_chain_q99", Double, "99th percentile of the side chain's area, in Å²."),
    comment="The area of each context's central residue when only its two neighbours shield it.",
)

bundled_reference = Table(
    "bundled_reference",
    table_metadata,
    _define_required("context", String, _CONTEXT),
    _define_required("n", BigInteger, "Number of observations in the release."),
    _define_optional("max_asa", Double, "The area that RSA is a fraction of, in Å²."),
    _define_optional("source", String, "Where max_asa comes from, as in the view reference."),
    comment="The reference of the release that is bundled with triasa, which `triasa rsa` uses by default.",
)

bundled_data = Table(
    "bundled_data",
    table_metadata,
    _define_required("checksum", String, "SHA-256 of the package's data files."),
    comment="One row: the version of the data in bundled_reference and tripeptide_areas.",
)
