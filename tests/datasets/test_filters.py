import numpy as np
import pyarrow as pa
import pytest

from support.synthetic import make_areas, make_exports, make_sequence
from triasa.core.errors import UsageError
from triasa.datasets.filters import Filters, filter_chains
from triasa.formats.tables.id_lists import read_entry_and_chain_ids


def test_each_filter_and_unknown_values():
    entry_ids = ["good", "lowres", "highr", "nmr", "unknown", "listed", "model", "naccess"]
    sequences = {entry_id: make_sequence(seed) for seed, entry_id in enumerate(entry_ids)}
    sequences |= {
        "short": make_sequence(9, 29),
        "modified": "X" * 9 + make_sequence(8, 71),
        "dimer_A": make_sequence(10),
        "dimer_B": make_sequence(11),
    }
    tables = make_exports(
        sequences,
        resolution={"lowres": 2.51, "good": 2.5, "nmr": None, "unknown": None, "model": None},
        r_factor={"highr": 0.3, "unknown": None},
        method={"nmr": "SOLUTION NMR", "model": "PREDICTED"},
        standard_options={"naccess": False, "good": True},
    )
    chains, counts, _ = filter_chains(*tables, Filters(leave_out=frozenset({"listed", "dimer_B"})))
    assert [(chain.id, chain.chain_count) for chain in chains] == [
        ("good_A", 1),
        ("unknown_A", 1),
        ("dimer_A", 2),
    ]
    reasons = ["poor resolution", "not X-ray", "predicted model", "non-standard options"]
    expected = {f"failed: {reason}": 1 for reason in [*reasons, "r_factor", "length", "completeness"]}
    expected |= {"passed with unknown resolution": 1, "passed with unknown r_factor": 1}
    assert counts.items() >= (expected | {"chains": 12, "left out by id": 2, "passed": 3}).items()


def test_labels_follow_the_counting_rules_in_any_row_order():
    residues, entries = make_exports({"a": make_sequence(0), "b": make_sequence(1)})
    rows = residues.to_pylist()
    rows[9]["beside_break"] = rows[10]["beside_break"] = True
    rows[10]["prev_aa"], rows[20]["complete"], rows[30]["complete"] = ".", False, None
    rows[21]["neighbours_complete"], rows[40]["asa"], rows[50]["next_aa"] = False, 400.0, "X"
    (first, second), counts, _ = filter_chains(pa.Table.from_pylist(rows[::-1]), entries, Filters())
    assert (first.sequence, second.sequence) == (make_sequence(1), make_sequence(0))
    assert np.flatnonzero(np.isnan(second.asa)).tolist() == [9, 10, 20, 21, 40, 50]
    assert np.flatnonzero(~second.bonded).tolist() == [0, 10]
    assert counts["passed with unchecked atoms"] == 1


def test_chain_with_asa_alone_is_a_lone_chain():
    sequence = make_sequence(0)
    residues, entries = make_exports(dict.fromkeys(["a_A", "a_A-2", "a_B"], sequence))
    rows = [
        row
        | {
            "asa_alone": None if row["chain"] == "B" else row["asa"] + 5,
            "symmetry_copy": row["chain"] == "A-2",
        }
        for row in residues.to_pylist()
    ]
    chains = filter_chains(pa.Table.from_pylist(rows), entries, Filters()).chains
    assert [(chain.id, chain.is_lone) for chain in chains] == [("a_A", True), ("a_B", False)]
    np.testing.assert_allclose([chains[0].asa - 5, chains[1].asa], [make_areas(sequence)] * 2, atol=1e-4)


def test_error_names_the_parameter_and_its_limit():
    with pytest.raises(UsageError, match=r"max_r_factor must be in \(0, 1\], got 25"):
        Filters(max_r_factor=25)


def test_leave_out_list(write_file):
    ids = read_entry_and_chain_ids(
        write_file("ids.txt", '\ufeff1ABC, "2xyz.B"\r\n3DEFa;model_7  # not 4hhb\n')
    )
    assert {"1abc", "2xyz_B", "3def_a", "model_7"} <= ids
    assert ids.isdisjoint({"2xyz", "3def", "4hhb"})
