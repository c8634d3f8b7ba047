import numpy as np
import pandas as pd
import pytest
from Bio.Data.PDBData import residue_sasa_scales
from Bio.Seq import Seq
from Bio.SeqRecord import SeqRecord
from Bio.SeqUtils import seq1
from hypothesis import given, settings
from hypothesis import strategies as st

from triasa import Reference, TriasaError
from triasa.core.resources import DATA
from triasa.reference.maxima import NAMES

REFERENCES = {name: Reference(name) for name in NAMES}
TABLES = {
    name: dict(reference.table()[["context", "max_asa"]].values) for name, reference in REFERENCES.items()
}


@pytest.mark.parametrize(
    ("name", "biopython_name"), [("tien", "Wilke"), ("sander", "Sander"), ("miller", "Miller")]
)
def test_scales_agree_with_biopython(name, biopython_name):
    for residue, area in residue_sasa_scales[biopython_name].items():
        assert Reference(name).max_asa(seq1(residue))[0] == area


@settings(max_examples=20)
@given(st.lists(st.tuples(st.sampled_from("ACDEFGHIKLMNPQRSTVWY"), st.floats(0, 400)), min_size=1))
def test_conversions_use_each_residues_context(residues):
    letters, values = zip(*residues, strict=True)
    padded = f".{''.join(letters)}."
    for name, reference in REFERENCES.items():
        maxima = np.array([TABLES[name][padded[index : index + 3]] for index in range(len(letters))])
        np.testing.assert_array_equal(reference.to_rsa(values, letters), values / maxima)
        np.testing.assert_array_equal(reference.to_asa(values, letters), values * maxima)


def test_highest_possible_areas():
    hpa = REFERENCES["hpa"]
    expected = pd.read_csv(DATA / "tripeptide_areas.csv", keep_default_na=False).set_index("context")
    assert TABLES["hpa"] == expected.q99.to_dict()
    assert ((expected.q25 < expected["median"]) & (expected["median"] < expected.q99)).all()
    assert (expected.side_chain_q99 < expected.q99).all()
    assert hpa["XAP"] == max(hpa[f"{aa}AP"] for aa in "ACDEFGHIKLMNPQRSTVWY")
    assert hpa["AAP"] < hpa["AAA"] < hpa["AA."] < hpa[".A."]
    # Tien et al. searched the conformations of Gly-X-Gly for its largest DSSP area.
    contexts = [f"G{aa}G" for aa in "ACDEFGHIKLMNPQRSTVWY"]
    ratios = hpa.max_asa(contexts=contexts) / REFERENCES["tien"].max_asa(contexts=contexts)
    assert 0.9 < ratios.min() < ratios.max() < 1.03


def test_the_earlier_release_keeps_its_values():
    reference = REFERENCES["hoa@2027.1"]
    assert (reference.label, reference["QSG"], reference["WCY"]) == ("hoa 2027.1", 143, pytest.approx(105.3))


def test_a_sequence_gives_its_contexts():
    hoa = REFERENCES["hoa"]
    table = hoa.table().set_index("context").max_asa
    expected = [table[".MK"], table["MKQ"], 178.6, np.nan, 78.7, table["GA."]]
    for sequence in ("MKQXGA", "mkq\nuga*", Seq("MKQXGA"), SeqRecord(Seq("MKQXGA")), list("MKQXGA")):
        np.testing.assert_array_equal(hoa.max_asa(sequence), expected)
    contexts = np.array([".MK", "Met-Lys-Gln", "kqx", "QXG", "XGA", "GA."])
    np.testing.assert_array_equal(hoa.max_asa(contexts=contexts), expected)
    assert len(table) == 8820


def test_overrides(write_file):
    assert Reference("tien", {"QSG": 100, "W": 300}).max_asa("QSGSW").tolist() == [225, 100, 104, 155, 300]
    changed = Reference(override=write_file("o.csv", "context,max_asa\nGln-Ser-Gly,117.2\n"))
    differing = changed.table().compare(REFERENCES["hoa"].table())
    assert differing.xs("self", axis=1, level=1).values.tolist() == [[117.2, "override"]]
    assert changed.label.endswith("with overrides")


def test_a_table_by_residue_needs_all_twenty(write_file):
    rows = [f"{aa},{100 + index}\n" for index, aa in enumerate("ACDEFGHIKLMNPQRSTVWY")]
    assert Reference(write_file("r.csv", "aa,max_asa\n" + "".join(rows))).max_asa("AXC")[[0, 2]].tolist() == [
        100,
        101,
    ]
    with pytest.raises(TriasaError, match="no row for Y"):
        Reference(write_file("r.csv", "aa,max_asa\n" + "".join(rows[:-1])))


@pytest.mark.parametrize(
    ("row", "cause"),
    [("AGA,", "is missing"), ("AGA,0", "above zero"), ("AGA,-5", "above zero"), ("qsg,99", "repeated")],
)
def test_a_bad_value_names_its_row(write_file, row, cause):
    with pytest.raises(TriasaError, match=rf"r\.csv: row 3: .*{cause}"):
        Reference(write_file("r.csv", f"context,max_asa\nQSG,100\n{row}\n"))


def test_invalid_arguments_are_named():
    with pytest.raises(TriasaError, match="not one of hoa, hpa, ahmad"):
        Reference("tein")
    with pytest.raises(TriasaError, match="2 values for 3 residues"):
        REFERENCES["tien"].to_rsa([1, 2], "AGA")
    with pytest.raises(TriasaError, match="'-', which is not a residue"):
        REFERENCES["tien"].max_asa("A-G")
