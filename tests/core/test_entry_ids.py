import pytest

from triasa.core.entry_ids import is_assembly_file, is_unique_name, parse_file_name


@pytest.mark.parametrize(
    ("path", "expected", "expected_is_assembly"),
    [
        ("in/pdb1ABC.ent.gz", ("1abc", "pdb"), False),
        ("in/1abc.PDB12.zst", ("1abc-assembly12", "pdb"), True),
        ("in/1abc.pdb1", ("1abc-assembly1", "pdb"), True),
        ("in.pdb1/model.pqr", ("model", "pqr"), False),
        ("frame.gro.zst", ("frame", "gro"), False),
        ("Areas.XLSX", ("Areas", "table"), False),
        ("pdb1", ("pdb1", None), False),
    ],
)
def test_parse_file_name(path, expected, expected_is_assembly):
    assert (parse_file_name(path), is_assembly_file(path)) == (expected, expected_is_assembly)


def test_only_pdb_ids_are_unique_names():
    names = ["1abc", "101m", "1e10", "pdb_10021abc", "1000", "0001", "model"]
    assert list(filter(is_unique_name, names)) == names[:4]
