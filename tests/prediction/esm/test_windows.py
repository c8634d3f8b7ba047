import numpy as np
from hypothesis import example, given
from hypothesis import strategies as st

from triasa.prediction.esm.windows import MAX_WINDOW_LENGTH, split_into_windows


@given(st.integers(1, 100_000))
@example(MAX_WINDOW_LENGTH)
@example(MAX_WINDOW_LENGTH + 1)
@example(2 * MAX_WINDOW_LENGTH - 256)
def test_windows_cover_each_residue_once_with_context(length):
    positions, windows = np.arange(length), split_into_windows(length)
    assert np.array_equal(np.concatenate([positions[span][output] for span, output in windows]), positions)
    assert (len(windows) == 1) == (length <= MAX_WINDOW_LENGTH)
    for span, output_span in windows:
        window_length = span.stop - span.start
        assert window_length <= MAX_WINDOW_LENGTH
        assert span.start == 0 or output_span.start >= 128
        assert span.stop == length or window_length - output_span.stop >= 128
