import numpy as np
import pyarrow as pa
import pytest

from triasa.core.errors import InputError, UsageError
from triasa.plotting.interface_plot import draw_interface
from triasa.plotting.sequence_plot import MAX_SEQUENCES, draw_sequences, plot_sequences


def make_prediction(*records):
    rows = [
        {"id": name, "position": i, "aa": "ACDE"[i % 4], "rsa": value, "p_exposed": 0.9}
        for name, values in records
        for i, value in enumerate(values, 1)
    ]
    return pa.Table.from_pylist(rows)


def get_title(axes):
    return axes.get_title("left") or axes.get_title()


def is_filled(axes, label, x, y):
    (collection,) = (item for item in axes.collections if item.get_label() == label)
    return any(path.contains_point((x, y)) for path in collection.get_paths())


def test_bars_extend_from_the_threshold_to_each_value():
    (axes,) = draw_sequences(make_prediction(("a", [0.8, 0.1, None, 0.5])), 0.3)[0].axes
    assert [is_filled(axes, "exposed", x, 0.45) for x in range(4)] == [True, False, False, True]
    assert [is_filled(axes, "exposed", x, 0.7) for x in range(4)] == [True, False, False, False]
    assert [is_filled(axes, "buried", x, 0.2) for x in range(4)] == [False, True, False, False]
    assert "".join(text.get_text() for text in axes.texts) == "CDEA"


def test_a_two_state_prediction_shows_its_probability():
    (axes,) = draw_sequences(make_prediction(("a", [None, None])))[0].axes
    assert axes.get_ylabel() == "P(exposed)"
    assert is_filled(axes, "exposed", 1, 0.85)


def test_repeated_ids_are_separate_and_long_sequences_wrap():
    figure, _ = draw_sequences(make_prediction(("a", [0.5] * 150), ("a", [0.5] * 3)))
    assert [get_title(axes) for axes in figure.axes] == ["a", "", "a"]
    assert figure.axes[1].get_xticklabels()[0].get_text() == "101"


def test_measured_chains_keep_their_numbering_and_secondary_structure():
    columns = {"chain": ["A", "A", "B"], "resnum": [-2, 7, 9], "icode": ["", "", "C"], "ss": ["H", "E", None]}
    table = pa.table({"entry_id": ["1abc"] * 3, "aa": list("GAX"), "rsa": [0.1, 1.3, None], **columns})
    first, second = draw_sequences(table)[0].axes
    assert [(get_title(axes), axes.get_xticklabels()[0].get_text()) for axes in (first, second)] == [
        ("1abc A", "-2"),
        ("1abc B", "9C"),
    ]
    assert [is_filled(first, "helix", x, -0.08) for x in (0, 1)] == [True, False]
    assert first.get_ylim()[1] > 1.3


def test_figure_size_is_bounded_for_many_or_long_sequences():
    records = [("titin", np.linspace(0, 1, 35_000))] + [(str(i), [0.5]) for i in range(30)]
    figure, omitted_count = draw_sequences(make_prediction(*records))
    assert (len(figure.axes), omitted_count) == (MAX_SEQUENCES, 31 - MAX_SEQUENCES)


@pytest.mark.parametrize(("name", "magic"), [("a.png", b"\x89PNG"), ("a.SVG", b"<?xml"), ("a.pdf", b"%PDF")])
def test_suffix_selects_the_format_and_ids_are_not_parsed_as_math(tmp_path, name, magic):
    plot_sequences(make_prediction((r"$\nope{$", [0.5])), tmp_path / name)
    assert (tmp_path / name).read_bytes().startswith(magic)


def test_invalid_suffix_and_empty_table_are_rejected(tmp_path):
    with pytest.raises(UsageError, match=r"\.png"):
        plot_sequences(make_prediction(("a", [0.5])), tmp_path / "a.txt")
    with pytest.raises(InputError, match="no residue"):
        plot_sequences(make_prediction(("a", [0.5])).slice(0, 0), tmp_path / "a.png")


def make_measurement(**columns):
    """Residues 12, 13, 16 and 17 of one chain, with a break after 13."""
    keys = {"entry_id": ["1abc"] * 4, "chain": ["E"] * 4, "resnum": [12, 13, 16, 17], "aa": list("GLIV")}
    context = pa.array([".GL", "GL.", ".IV", "IV."]).dictionary_encode()
    return pa.table({**keys, "context": context, **columns})


def test_chain_break_is_an_empty_column_with_a_marker():
    figure, _ = draw_sequences(make_measurement(rsa=[0.9] * 4))
    (axes,) = figure.axes
    assert [is_filled(axes, "exposed", x, 0.5) for x in range(5)] == [True, True, False, True, True]
    assert [text.get_text() for text in axes.texts] == ["G", "L", "", "I", "V"]
    assert [line.get_xdata()[0] for line in axes.lines if line.get_label() == "chain break"] == [2]
    assert [label.get_text() for label in axes.get_xticklabels()] == ["12", "16"]
    assert "chain break" in [text.get_text() for text in figure.legends[0].texts]


@pytest.mark.parametrize("column", ["ss3", "ss8"])
def test_predicted_secondary_structure_is_plotted(column):
    table = make_prediction(("a", [0.5] * 3)).append_column(column, pa.array(list("HCE")))
    (axes,) = draw_sequences(table)[0].axes
    assert [is_filled(axes, "helix", x, -0.08) for x in range(3)] == [True, False, False]
    assert [is_filled(axes, "strand", x, -0.08) for x in range(3)] == [False, False, True]


def test_areas_are_plotted_when_there_is_no_reference():
    (axes,) = draw_sequences(make_measurement(rsa=pa.nulls(4, pa.float64()), asa=[80.0, 5, 5, 5]))[0].axes
    assert axes.get_ylabel() == "ASA (Å²)"
    assert [is_filled(axes, "exposed", x, 70) for x in (0, 1)] == [True, False]


def test_interface_plot_colours_buried_area_by_region():
    regions = ["core", "surface", "rim", None]
    table = make_measurement(asa_alone=[100.0] * 4, delta_asa=[90.0, 0, 30, 20], region=regions)
    (axes,) = draw_interface(table)[0].axes
    assert [x for x in range(5) if is_filled(axes, "core", x, 10)] == [0]
    assert [x for x in range(5) if is_filled(axes, "rim", x, 10)] == [3]
    assert [x for x in range(5) if is_filled(axes, "accessible", x, 50)] == [1, 3, 4]
