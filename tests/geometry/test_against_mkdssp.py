import pytest

import compare_with_mkdssp as comparison
import mkdssp_oracle
from geometry import folds
from triasa.core.records import SS_STATES

FOLDS = folds.build_folds()
STORED_OUTPUTS = folds.load_stored_outputs()


def measure_states(name):
    return "".join(
        state for _, state, _, _ in comparison.measure_residue_values(FOLDS[name].encode()).values()
    )


@pytest.mark.parametrize("name", FOLDS)
def test_measured_values_match_stored_mkdssp_output(name):
    actual = comparison.measure_residue_values(FOLDS[name].encode())
    expected = comparison.parse_residue_values("\n".join(STORED_OUTPUTS[name]))
    assert len(expected) >= 10
    assert list(comparison.find_value_differences(actual, expected)) == []


@pytest.mark.parametrize("name", FOLDS)
def test_classic_output_equals_stored_mkdssp_output(name):
    actual = comparison.render_classic(FOLDS[name].encode())
    assert actual.splitlines()[folds.TITLE_LINE_COUNT :] == STORED_OUTPUTS[name]


def test_folds_are_assigned_every_state():
    assert set("".join(map(measure_states, FOLDS))) == set(SS_STATES)


@pytest.mark.parametrize(
    ("name", "expected_states"),
    [
        ("parallel bulge", "CEEEEEEEEEC" + "CEEEEEEEEC"),
        ("hairpin bulge", "CEEEEETTEEEEC"),
        ("gap too wide for a bulge", "CEEECCEEEC" * 2),
    ],
)
def test_bulge_joins_ladders_only_across_a_short_gap(name, expected_states):
    assert measure_states(name) == expected_states


@pytest.mark.external
def test_stored_output_is_that_of_the_installed_mkdssp():
    assert folds.compute_mkdssp_outputs() == STORED_OUTPUTS


@pytest.mark.external
@pytest.mark.shared
def test_corpus_sample_agrees_with_mkdssp():
    paths = [path for path in mkdssp_oracle.list_corpus_files() if path.stat().st_size < 300_000][:16]
    residue_count, value_difference_kinds, line_difference_count = 0, [], 0
    for path in paths:
        data = path.read_bytes()
        expected = mkdssp_oracle.run_mkdssp(mkdssp_oracle.make_one_conformer_copy(path))
        expected_values = comparison.parse_residue_values(expected)
        actual_values = comparison.measure_residue_values(data, "mmcif" if path.suffix == ".cif" else "pdb")
        residue_count += len(expected_values)
        value_difference_kinds += [
            kind for kind, _ in comparison.find_value_differences(actual_values, expected_values)
        ]
        if expected_values:
            line_difference_count += len(
                list(comparison.find_line_differences(comparison.render_classic(data), expected))
            )
    assert residue_count > 2000
    assert set(value_difference_kinds) <= {"area"}
    assert len(value_difference_kinds) <= residue_count / 1000
    assert line_difference_count <= residue_count / 100
