"""Measurement options, interface areas, symmetry copies and the bundled reference tables."""

from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.execute("""
        DROP MACRO TABLE IF EXISTS judged;
        DROP MACRO TABLE IF EXISTS tally;
        DROP MACRO TABLE IF EXISTS witnessed;
        DROP MACRO TABLE IF EXISTS dna_exposure;
        DROP MACRO TABLE IF EXISTS dna_resamples;

        CREATE TABLE upgraded_entries (
            entry_id VARCHAR NOT NULL, method VARCHAR, resolution DOUBLE, r_factor DOUBLE, deposited DATE,
            program VARCHAR, precomputed BOOLEAN NOT NULL, n_residues INTEGER NOT NULL, name VARCHAR NOT NULL,
            format VARCHAR NOT NULL, source VARCHAR NOT NULL, checksum VARCHAR NOT NULL,
            load_id INTEGER NOT NULL, options VARCHAR NOT NULL, measurement_version INTEGER NOT NULL,
            standard_options BOOLEAN NOT NULL
        );
        INSERT INTO upgraded_entries
        SELECT *, '', CASE WHEN format IN ('dssp', 'table') THEN 0 ELSE 1 END, true FROM entries;
        DROP TABLE entries;
        ALTER TABLE upgraded_entries RENAME TO entries;

        ALTER TABLE metadata ADD COLUMN standard_options BOOLEAN;
        ALTER TABLE residues ADD COLUMN asa_alone DOUBLE;
        ALTER TABLE residues ADD COLUMN symmetry_copy BOOLEAN DEFAULT false;

        -- DuckDB cannot alter a CHECK constraint.
        CREATE TABLE upgraded_settings (
            min_count INTEGER NOT NULL, max_resolution DOUBLE NOT NULL, count_unknown VARCHAR NOT NULL,
            fallback VARCHAR NOT NULL, floor DOUBLE NOT NULL,
            CHECK (min_count >= 0), CHECK (max_resolution > 0),
            CHECK (count_unknown IN ('precomputed', 'all', 'none')),
            CHECK (fallback IN ('tripeptide', 'terminus', 'esa', 'none')), CHECK (floor BETWEEN 0 AND 1)
        );
        INSERT INTO upgraded_settings
        SELECT min_count, max_resolution, count_unknown, fallback, floor FROM settings;
        DROP TABLE settings;
        ALTER TABLE upgraded_settings RENAME TO settings;

        -- It starts with one row per context. The first removal of a witness fills it.
        CREATE TABLE top_observations (
            prev_aa symbol NOT NULL, aa symbol NOT NULL, next_aa symbol NOT NULL, asa DOUBLE NOT NULL,
            entry_id VARCHAR NOT NULL, chain VARCHAR NOT NULL, position INTEGER NOT NULL,
            resnum INTEGER NOT NULL, icode VARCHAR NOT NULL, ss secondary_structure, checked BOOLEAN NOT NULL
        );
        INSERT INTO top_observations
        SELECT context[1], context[2], context[3], * EXCLUDE (context, n) FROM maxima;

        CREATE TABLE tripeptide_areas (
            context VARCHAR NOT NULL, q25 DOUBLE NOT NULL, median DOUBLE NOT NULL, q99 DOUBLE NOT NULL,
            side_chain_q99 DOUBLE NOT NULL
        );
        CREATE TABLE bundled_reference (
            context VARCHAR NOT NULL, n BIGINT NOT NULL, max_asa DOUBLE, source VARCHAR
        );
        CREATE TABLE bundled_data (checksum VARCHAR NOT NULL);
    """)
