"""Check `--numbering uniprot` against the UniProt sequences that the corpus's mmCIF entries quote.

Every position of every UniProt range becomes a mutation. A mismatch is expected only where the entry
declares a difference from UniProt. The entries are checked as they are, and converted to PDB format.
gemmi writes one range for all chains of an entity, which is wrong where their author numbers differ.
"""

import warnings
from pathlib import Path
from tempfile import TemporaryDirectory

import gemmi
import pandas as pd

import corpus
import triasa


def list_uniprot_sites(path):
    block = gemmi.cif.read(str(path)).sole_block()

    def read_rows(category, *items):
        return [list(map(gemmi.cif.as_string, row)) for row in block.find(f"_{category}.", list(items))]

    references = {
        reference_id: ("".join(sequence.split()), int(start))
        for reference_id, database, sequence, start in read_rows(
            "struct_ref", "id", "db_name", "pdbx_seq_one_letter_code", "pdbx_align_begin"
        )
        if database == "UNP" and start
    }
    differences = set(
        map(tuple, read_rows("struct_ref_seq_dif", "pdbx_pdb_strand_id", "pdbx_seq_db_seq_num"))
    )
    for reference_id, chain, first, last in read_rows(
        "struct_ref_seq", "ref_id", "pdbx_strand_id", "db_align_beg", "db_align_end"
    ):
        sequence, start = references.get(reference_id, ("", 1))
        for position, letter in enumerate(sequence, start):
            if int(first) <= position <= int(last):
                yield (
                    path.name.partition(".")[0],
                    chain,
                    letter,
                    position,
                    (chain, str(position)) in differences,
                )


def print_counts(label, sites, structures):
    rows = triasa.annotate_variants(sites, structures, numbering="uniprot", on_error=print)
    unexplained = rows[(rows.status == "wild_type_mismatch") & ~rows.is_declared & (rows.aa != "X")]
    is_mapped = (rows.status == "ok").groupby([rows.pdb, rows.chain_id]).any()
    print(f"{label}: {rows.status.value_counts().to_dict()}")
    print(f"  undeclared mismatches on standard residues: {unexplained.pdb.value_counts().to_dict()}")
    print(f"  chains without a mapped site: {(~is_mapped).sum()} of {len(is_mapped)}")


def main():
    warnings.simplefilter("ignore", UserWarning)
    paths = sorted(corpus.get_structure_directory().rglob("*.cif*"))
    sites = pd.DataFrame(
        [site for path in paths for site in list_uniprot_sites(path)],
        columns=["pdb", "chain_id", "wild_type", "position", "is_declared"],
    )
    print(f"{len(sites):,} positions in {sites.pdb.nunique()} entries")
    print_counts("mmCIF", sites, paths)
    with TemporaryDirectory() as directory:
        for path in paths:
            structure = gemmi.read_structure(str(path))
            structure.write_pdb(str(Path(directory, f"{path.name.partition('.')[0]}.pdb")))
        print_counts("PDB", sites, directory)


if __name__ == "__main__":
    main()
