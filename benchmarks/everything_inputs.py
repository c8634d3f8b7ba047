"""The inputs of everything.py, created once in the cache. No code was tuned on them in these forms."""

import gzip
import shutil

import gemmi
import numpy as np
import pandas as pd

import corpus
import triasa
from triasa.core import resources
from triasa.core.contexts import AMINO_ACIDS, compute_context_codes, get_context_names

INPUT_DIRECTORY = corpus.CACHE / "everything"


def write_mirror(directory):
    """Every third structure as compressed mmCIF, which is how wwPDB serves them."""
    for path in sorted(corpus.get_structure_directory().iterdir())[::3]:
        structure = gemmi.read_structure(str(path))
        structure.setup_entities()
        if any(residue.name == "ALA" for chain in structure[0] for residue in chain):
            text = structure.make_mmcif_document().as_string()
            for output_directory in (
                directory / "flat",
                directory / "data/structures/divided/mmCIF" / path.stem[1:3],
            ):
                output_directory.mkdir(parents=True, exist_ok=True)
                (output_directory / f"{path.stem}.cif.gz").write_bytes(gzip.compress(text.encode(), 6))


def write_tables(directory, size, row_count):
    random = np.random.default_rng(0)
    aa = random.integers(0, 20, row_count).astype(np.uint8)
    position = np.arange(row_count) % 250 + 1
    table = pd.DataFrame(
        {
            "id": pd.Categorical.from_codes(
                np.arange(row_count) // 250, [f"P{n:05}" for n in range(row_count // 250)]
            ),
            "position": position,
            "aa": pd.Categorical.from_codes(aa, list(AMINO_ACIDS)),
            "asa": random.integers(0, 1500, row_count) / 10,
        }
    )
    table.to_csv(directory / f"{size}-positions.csv", index=False)
    table["context"] = pd.Categorical.from_codes(compute_context_codes(aa, position > 1), get_context_names())
    table.to_csv(directory / f"{size}-contexts.csv", index=False)


def write_sequences(directory, size, count):
    """The benchmark proteins, repeated. Their predictions are only timed."""
    records = (corpus.DATA / "predict" / "never-train.fasta").read_text().split(">")[1:]
    text = "".join(f">{n}-{records[n % len(records)]}" for n in range(count))
    (directory / f"{size}.fasta").write_text(text)


def write_mutations(directory, size, structures, count):
    """Random sites of `structures`, each mutated to Ala."""
    rows = triasa.rsa(structures).query("aa != 'X'").sample(count, replace=True, random_state=0)
    rows["mutation"] = rows.aa + rows.resnum.astype(str) + rows.icode + "A"
    rows[["entry_id", "chain", "mutation"]].to_csv(directory / f"{size}-mutations.csv", index=False)


def main():
    if INPUT_DIRECTORY.exists():
        return
    directory = INPUT_DIRECTORY.with_suffix(".partial")
    shutil.rmtree(directory, ignore_errors=True)
    write_mirror(directory / "mirror")
    entries = sorted((directory / "mirror" / "flat").iterdir())
    (directory / "one").mkdir()
    shutil.copy(
        next(path for path in entries[100:] if triasa.rsa(path).chain.nunique() == 2), directory / "one"
    )
    for size, row_count, sequence_count, ids in (
        ("small", 250, 1, entries[:1]),
        ("large", 3_000_000, 20_000, entries),
    ):
        write_tables(directory, size, row_count)
        write_sequences(directory, size, sequence_count)
        (directory / f"{size}-ids.txt").write_text("\n".join(path.name[:4] for path in ids))

    write_mutations(directory, "small", directory / "one", 10)
    write_mutations(directory, "large", entries, 100_000)
    demo = resources.DATA / "demo"
    triasa.connect(directory / "small.duckdb").ingest(entries[::15])
    triasa.connect(directory / "medium.duckdb").ingest(
        demo / "newer.parquet", metadata=demo / "entries.parquet"
    )
    large = triasa.connect(directory / "large.duckdb")
    large.ingest([corpus.get_dssp_directory(), *entries], metadata=corpus.DATA / "dssp" / "entries.csv")
    for size in ("small", "large"):
        triasa.connect(directory / f"{size}.duckdb").release(
            size, directory / f"{size}-release", allow_unknown=True
        )
    directory.rename(INPUT_DIRECTORY)


if __name__ == "__main__":
    main()
