"""Databases built from generated residue tables."""

import numpy as np
import pandas as pd
import pytest

import triasa
from triasa.core.scales import SCALES, THREE_LETTER
from triasa.database.creation import create_database

MARKUP = "</script><img src=x onerror=\"document.title='run'\">&amp;$x^$"


def generate_residues(seed=0, entry_count=24):
    """Few kinds of residue, so that contexts range from common to rare. Every third entry holds DNA."""
    random = np.random.default_rng(seed)
    tien = dict(zip(THREE_LETTER, SCALES["tien"], strict=True))
    chains = []
    for entry in range(entry_count):
        for chain in "AB"[: 1 + entry % 2]:
            length = [39, 40, 149, 150, 300, 301][entry] if entry < 6 else random.integers(20, 400)
            aa = random.choice(list("AGQSWX"), length, p=[0.3, 0.25, 0.2, 0.2, 0.04, 0.01])
            rsa = random.random(length) ** 2
            asa = (rsa * [tien.get(letter, 200) for letter in aa]).round(1)
            binds = (random.random(length) < 0.4 * rsa) & (entry % 3 == 0)
            chains.append(
                pd.DataFrame({"entry_id": f"1a{entry:02}", "chain": chain, "aa": aa, "asa": asa}).assign(
                    position=range(1, length + 1),
                    ss=random.choice(list("CTSHE"), length),
                    binds_dna=binds * 1,
                )
            )
    return pd.concat(chains, ignore_index=True)


@pytest.fixture(scope="session")
def build_database(tmp_path_factory):
    """Builds a database from a DataFrame of residues, or an empty one."""

    def build_from_residues(residues=None, name="test.duckdb", nmr=(), **settings):
        directory = tmp_path_factory.mktemp("database")
        create_database(directory / name)
        database = triasa.connect(directory / name)
        database.settings(**settings)
        if residues is not None:
            residues.to_csv(directory / "residues.csv", index=False)
            entries = pd.DataFrame({"entry_id": residues.entry_id.unique(), "resolution": 2.0})
            entries["method"] = np.where(entries.entry_id.isin(nmr), "SOLUTION NMR", "X-RAY DIFFRACTION")
            entries.to_csv(directory / "entries.csv", index=False)
            assert not database.ingest(
                directory / "residues.csv", metadata=directory / "entries.csv", jobs=1
            ).failed
        return database

    return build_from_residues


@pytest.fixture(scope="session")
def residues():
    return generate_residues()


@pytest.fixture(scope="session")
def database(build_database, residues):
    return build_database(residues, nmr=["1a21"])


@pytest.fixture(scope="session")
def markup():
    return MARKUP


@pytest.fixture(scope="session")
def markup_database(build_database, residues):
    """Every witness has markup for its entry's name, and so has the database's file."""
    return build_database(
        residues[residues.entry_id == "1a04"].assign(entry_id=MARKUP), "<b>&.duckdb", min_count=2
    )
