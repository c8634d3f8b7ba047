"""Shipped models, and models that triasa 0.1.0 trained, give the predictions that 0.1.0 gave.

Each file in data/predictions holds one model's options and expected columns.
"""

import json
from pathlib import Path

import numpy as np
import pytest

import triasa

DATA_DIRECTORY = Path(__file__).parent / "data"
SEQUENCES = {
    "ubiquitin": "MQIFVKTLTGKTITLEVEPSDTIENVKAKIQDKEGIPPDQQRLIFAGKQLEDGRTLSDYNIQKESTLHLVLRLRGG",
    "crambin": "TTCCPSIVARSNFNVCRLPGTPEAICATYTGCIIIPGATCPGDYAN",
}

# Outputs are rounded to 0.01 Å² and 0.0001, so floating-point noise can change the last digit.
AREA_TOLERANCE, PROBABILITY_TOLERANCE = 0.011, 0.00011
# The ESM encoder runs in int8, bfloat16 or float32, depending on the processor. The expected values are from
# float32; emulated int8 differs from them by up to 11 Å² and 0.07, and on average by 0.9 Å² and 0.007.
ESM_AREA_TOLERANCE, ESM_PROBABILITY_TOLERANCE = 25.0, 0.2
ESM_MEAN_TOLERANCE_RATIO = 0.1


def write_alignments(directory):
    """Write an A3M file for each sequence, with substitutions, deletions and insertions."""
    for name, sequence in SEQUENCES.items():
        aligned_sequences = [
            sequence,
            sequence.translate(str.maketrans("IKES", "VRDT")),
            "-" * 5 + sequence[5:].translate(str.maketrans("LTAN", "MSGD")),
            sequence[:20] + "gs" + sequence[20:-4].translate(str.maketrans("FVQP", "YIEA")) + "-" * 4,
        ]
        records = [f">{name}_{index}\n{text}\n" for index, text in enumerate(aligned_sequences)]
        (directory / f"{name}.a3m").write_text("".join(records))
    return directory


def predict_case(case, temporary_directory):
    model = case["model"] if case["shipped"] else DATA_DIRECTORY / "models" / case["model"]
    profiles = write_alignments(temporary_directory) if case["profiles"] else None
    return triasa.predict(SEQUENCES, model=model, reference=case["reference"], profiles=profiles)


def list_cases():
    return [
        pytest.param(path, id=path.stem, marks=[pytest.mark.external] if "esm" in path.stem else [])
        for path in sorted((DATA_DIRECTORY / "predictions").glob("*.json"))
    ]


@pytest.mark.parametrize("case_path", list_cases())
def test_model_gives_released_predictions(case_path, tmp_path):
    case = json.loads(case_path.read_text())
    is_esm = "esm" in case["model"]

    predictions = predict_case(case, tmp_path)

    assert "".join(predictions["aa"]) == "".join(SEQUENCES.values())
    for column, values in case["expected"].items():
        actual, expected = predictions[column].to_numpy(float), np.array(values, float)
        if column == "p_exposed":
            tolerance = ESM_PROBABILITY_TOLERANCE if is_esm else PROBABILITY_TOLERANCE
        else:
            tolerance = ESM_AREA_TOLERANCE if is_esm else AREA_TOLERANCE
        np.testing.assert_allclose(actual, expected, rtol=0, atol=tolerance, err_msg=column)
        if is_esm:
            assert np.abs(actual - expected).mean() <= tolerance * ESM_MEAN_TOLERANCE_RATIO, column
