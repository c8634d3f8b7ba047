import numpy as np
import pytest

from triasa.core.errors import InputError
from triasa.formats.tables.labels import read_labels


def test_labels_with_dssp_breaks_and_cysteines(write_file):
    rows = ["1ABC,M,A,10", "1ABC,a,A,20", "1ABC,!, ,0", "1ABC,K,A,30", "1ABC,!, ,0", "1ABC,a,B,"]
    labels = read_labels(write_file("labels.csv", "\n".join(["pdb,aa,chain,asa", *rows])))
    assert (labels.ids, labels.sequences) == (["1abc_A", "1abc_B"], ["MCK", "C"])
    assert labels.bonded.tolist() == [False, True, False, False]
    np.testing.assert_array_equal(labels.asa, [10, 20, 30, np.nan])


def test_labels_are_ordered_by_position(write_file):
    text = "ID;Position;AA;RSA\nb;1;W;0,5\na;4;V;0,3\na;1;M;0,1\na;2;K;0,2\n"
    labels = read_labels(write_file("labels.csv", text))
    assert (labels.sequences, labels.rsa.tolist()) == (["W", "MKV"], [0.5, 0.1, 0.2, 0.3])
    assert labels.bonded.tolist() == [False, False, True, False]
    assert np.isnan(read_labels(write_file("labels.csv", text.replace("0,5", "-1"))).rsa[0])
    with pytest.raises(InputError, match=r"row 2: rsa .* percentage"):
        read_labels(write_file("labels.csv", text.replace("0,5", "50")))
