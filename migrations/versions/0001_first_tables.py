"""The first tables. Their comments, and the views, are created after every upgrade."""

from alembic import op

revision = "0001"
down_revision = None

EXPERIMENT_COLUMNS = """entry_id VARCHAR NOT NULL, method VARCHAR, resolution DOUBLE, r_factor DOUBLE,
    deposited DATE, program VARCHAR"""


def upgrade() -> None:
    symbols = ", ".join(f"'{symbol}'" for symbol in ".ACDEFGHIKLMNPQRSTVWXY")
    op.execute(f"""
        CREATE TYPE symbol AS ENUM ({symbols});
        CREATE TYPE secondary_structure AS ENUM ('B', 'C', 'E', 'G', 'H', 'I', 'P', 'S', 'T');

        CREATE TABLE entries (
            {EXPERIMENT_COLUMNS}, precomputed BOOLEAN NOT NULL, n_residues INTEGER NOT NULL,
            name VARCHAR NOT NULL, format VARCHAR NOT NULL, source VARCHAR NOT NULL,
            checksum VARCHAR NOT NULL, load_id INTEGER NOT NULL
        );
        CREATE TABLE residues (
            entry_id VARCHAR NOT NULL, chain VARCHAR NOT NULL, position INTEGER NOT NULL,
            resnum INTEGER NOT NULL, icode VARCHAR NOT NULL, aa symbol NOT NULL, prev_aa symbol NOT NULL,
            next_aa symbol NOT NULL, asa DOUBLE NOT NULL, ss secondary_structure, phi DOUBLE, psi DOUBLE,
            beside_break BOOLEAN NOT NULL, complete BOOLEAN, neighbours_complete BOOLEAN, binds_dna BOOLEAN,
            context VARCHAR GENERATED ALWAYS AS (prev_aa || aa || next_aa) VIRTUAL
        );
        CREATE TABLE metadata ({EXPERIMENT_COLUMNS}, precomputed BOOLEAN);
        CREATE TABLE settings (
            min_count INTEGER NOT NULL, max_resolution DOUBLE NOT NULL, count_unknown VARCHAR NOT NULL,
            fallback VARCHAR NOT NULL, floor DOUBLE NOT NULL,
            CHECK (min_count >= 0), CHECK (max_resolution > 0),
            CHECK (count_unknown IN ('precomputed', 'all', 'none')),
            CHECK (fallback IN ('terminus', 'esa', 'none')), CHECK (floor BETWEEN 0 AND 1)
        );
        CREATE TABLE maxima_settings (max_resolution DOUBLE NOT NULL, count_unknown VARCHAR NOT NULL);
        CREATE TABLE maxima (
            context VARCHAR NOT NULL, n BIGINT NOT NULL, hoa DOUBLE NOT NULL, entry_id VARCHAR NOT NULL,
            chain VARCHAR NOT NULL, position INTEGER NOT NULL, resnum INTEGER NOT NULL,
            icode VARCHAR NOT NULL, ss VARCHAR, checked BOOLEAN NOT NULL
        );
        CREATE TABLE hoa_history (
            context VARCHAR NOT NULL, old_hoa DOUBLE, new_hoa DOUBLE, entry_id VARCHAR, chain VARCHAR,
            position INTEGER, resnum INTEGER, icode VARCHAR, ss VARCHAR, changed_at TIMESTAMP NOT NULL,
            load_id INTEGER NOT NULL
        );
        CREATE TABLE loads (
            load_id INTEGER NOT NULL, action VARCHAR NOT NULL, started_at TIMESTAMP NOT NULL,
            version VARCHAR NOT NULL
        );
        CREATE TABLE files (
            file VARCHAR NOT NULL, member VARCHAR NOT NULL, stamp VARCHAR NOT NULL, name VARCHAR,
            format VARCHAR, checksum VARCHAR, skipped VARCHAR
        );
        CREATE TABLE amino_acids (
            aa symbol NOT NULL, name VARCHAR NOT NULL, ahmad DOUBLE, tien DOUBLE, tien_empirical DOUBLE,
            sander DOUBLE, miller DOUBLE, rose DOUBLE, chothia DOUBLE
        );

        INSERT INTO settings VALUES (30, 2.5, 'precomputed', 'terminus', 0.75);
        INSERT INTO maxima_settings SELECT max_resolution, count_unknown FROM settings;
    """)
