"""The incremental maxima against plain Python, with more entries per context than top_observations keeps."""

import random
from collections import defaultdict

import duckdb
import pytest

from triasa.database import maxima
from triasa.database.consistency import find_inconsistencies

INSERT_ENTRIES = """
    INSERT INTO entries
    SELECT entry_id, NULL, NULL, NULL, NULL, NULL, true, count(*), entry_id, 'table', '', '', 1, '', 0, true
    FROM batch GROUP BY entry_id
"""


class MaximaDriver:
    """Changes the tables as the writer does, on one connection and without any input file."""

    def __init__(self, connection):
        self.connection = connection
        self.maxima = maxima.Maxima(connection, load_id=1)
        self.rows_by_entry = {}

    def add_entries(self, rows_by_entry):
        """Each row is (aa, asa), between two alanines."""
        self.rows_by_entry |= rows_by_entry
        values = ", ".join(
            repr((entry_id, position, aa, asa))
            for entry_id, rows in rows_by_entry.items()
            for position, (aa, asa) in enumerate(rows, 1)
        )
        self.connection.execute(f"""
            CREATE OR REPLACE TEMP TABLE batch AS FROM (VALUES {values}) AS t (entry_id, position, aa, asa);
            {INSERT_ENTRIES};
            INSERT INTO residues BY NAME
            SELECT *, 'A' AS chain, position AS resnum, '' AS icode, 'A' AS prev_aa, 'A' AS next_aa,
                false AS beside_break
            FROM batch;
            CREATE OR REPLACE TEMP TABLE added AS FROM screened_residues SEMI JOIN batch USING (entry_id);
        """)
        self.maxima.add_residues("added")
        self.maxima.write_tables()

    def remove_entry(self, entry_id):
        del self.rows_by_entry[entry_id]
        self.connection.execute(f"CREATE OR REPLACE TEMP TABLE removed AS SELECT '{entry_id}' AS entry_id")
        self.maxima.remove_entries("removed")
        for table in ("residues", "entries"):
            self.connection.execute(f"DELETE FROM {table} WHERE entry_id = '{entry_id}'")
        self.maxima.write_tables()

    def read_maxima(self):
        rows = self.connection.sql("SELECT context[2], n, hoa, entry_id, position FROM maxima").fetchall()
        return {aa: tuple(values) for aa, *values in rows}

    def compute_expected_maxima(self):
        rankings = defaultdict(list)
        for entry_id, rows in self.rows_by_entry.items():
            for position, (aa, asa) in enumerate(rows, 1):
                rankings[aa].append((-asa, entry_id, position))
        return {aa: (len(rows), -min(rows)[0], *min(rows)[1:]) for aa, rows in rankings.items()}


@pytest.fixture
def driver(db):
    with duckdb.connect(db.path) as connection:
        connection.begin()
        yield MaximaDriver(connection)


@pytest.mark.parametrize("seed", range(2))
def test_random_changes_give_expected_maxima(driver, monkeypatch, seed):
    monkeypatch.setattr(maxima, "TOP_ENTRY_COUNT", 3)
    generator = random.Random(seed)
    unused_ids = [f"e{number:02}" for number in generator.sample(range(99), 99)]

    def generate_rows():
        letters = generator.choices("ACDEFHIKLMNPQRSTVWY", [2**-index for index in range(19)], k=40)
        return [(aa, generator.randrange(12)) for aa in letters]  # few distinct areas, so many ties

    for entry_count in (2, 6, 0, 1, 0, 0, 14, 0, 0, 3, 0, 0):
        if entry_count:
            driver.add_entries({unused_ids.pop(): generate_rows() for _ in range(entry_count)})
        else:
            driver.remove_entry(driver.read_maxima()[generator.choice("ACD")][2])
        assert driver.read_maxima() == driver.compute_expected_maxima()
    assert find_inconsistencies(driver.connection) == []


def test_removing_witness_scans_residues_only_when_top_observations_are_exhausted(driver, monkeypatch):
    driver.add_entries({f"e{area}": [("G", area)] for area in range(9)})
    scanned_tables = []
    monkeypatch.setattr(
        driver.maxima,
        "add_residues",
        lambda name: (scanned_tables.append(name), maxima.Maxima.add_residues(driver.maxima, name)),
    )

    for area in (8, 7, 6, 5):
        driver.remove_entry(f"e{area}")
    assert (driver.read_maxima(), scanned_tables) == ({"G": (5, 4, "e4", 1)}, [])

    driver.remove_entry("e4")
    assert (driver.read_maxima(), scanned_tables) == ({"G": (4, 3, "e3", 1)}, ["screened_residues"])
