import json
import random
import subprocess
import sys

import numpy as np
import pytest

import fuzz_readers
from support.residue_rows import convert_to_binary_cif, measure_bytes
from support.structure_atoms import format_gro, format_pqr
from support.structures import HELIX, build_peptide, format_mmcif, format_pdb
from triasa.core.errors import InputError

ATOMS = build_peptide("MHCDIKSAEG", angles=HELIX) + build_peptide("WP", "B", shift=(0, 0, 9))
HEADER = {"method": "X-RAY DIFFRACTION", "resolution": 2, "r_factor": 0.2}
CONTENTS = {
    "pdb": format_pdb(ATOMS, **HEADER).encode() * 2,
    "pqr": format_pqr(ATOMS).encode(),
    "gro": format_gro(ATOMS).encode() * 2,
    "mmcif": format_mmcif(ATOMS, **HEADER).encode(),
    "bcif": convert_to_binary_cif(format_mmcif(ATOMS, **HEADER)),
}


def test_kernels_stay_in_bounds(tmp_path):
    for format, data in CONTENTS.items():
        (tmp_path / format).write_bytes(data)
    output = subprocess.check_output([sys.executable, fuzz_readers.__file__, "600", *tmp_path.iterdir()])
    assert [set(outcomes) for outcomes in json.loads(output).values()] == [{"read", "rejected"}] * 5


@pytest.mark.parametrize("format", CONTENTS)
def test_damaged_file_gives_valid_rows_or_an_input_error(format):
    measured_count = 0
    for seed in range(1000, 1300):
        try:
            residues = measure_bytes(
                fuzz_readers.mutate_content(CONTENTS[format], random.Random(seed)), format
            )[1]
        except InputError as error:
            assert "\n" not in str(error)
        else:
            keys = set(zip(residues.chain, residues.resnum, residues.icode, strict=True))
            assert 0 < len(keys) == len(residues.asa)
            assert (residues.asa >= 0).all() and np.isfinite(residues.asa).all() and not residues.bonded[0]
            measured_count += 1
    assert 0 < measured_count < 300
