"""Read randomly damaged structure files with bounds checking on. Only InputError may be raised.

python scripts/fuzz_readers.py MUTATION_COUNT FILE...

It prints, as JSON, how many mutants of each file were read and how many were rejected.
"""

import json
import os
import random
import sys
import tempfile
import warnings
from collections import Counter
from pathlib import Path

_INSERTIONS = [
    *(b"\nTER\n", b"\nEND\n", b"\nENDMDL\n", b"\nMODEL 1\n", b"\nATOM\n", b"\nloop_\n", b"\ndata_x\n"),
    *(b"\n;", b" _a.b ", b" #", b" '", b' "', b"e99", b"nan", b"(1)", b"9" * 80, b"\xff" * 9, b"\0"),
]


def mutate_content(data, generator):
    data = bytearray(data)
    for _ in range(generator.choice([1, 1, 2, 8, 40])):
        offset, source = generator.randrange(len(data) + 1), generator.randrange(len(data) + 1)
        length = generator.choice([1, 3, 81, 800])
        match generator.randrange(12):
            case 0 | 1:
                del data[offset : offset + length]
            case 2 | 3:
                data[offset:offset] = data[source : source + length]
            case 4 | 5:
                data[offset:offset] = generator.choice(_INSERTIONS)
            case 6:
                del data[offset:]
            case _:
                data[offset : offset + 1] = [generator.choice([generator.randrange(256), *b" -.019?\nAH"])]
    return bytes(data)


def check_bounds_checking():
    import numpy as np

    from triasa.formats.structure.pdb_kernels import index_block
    from triasa.formats.structure.text_scanning import view_text

    try:
        index_block(view_text(b"ATOM  \n"), 0, np.empty((9, 2), np.int32))
    except IndexError:
        return
    raise RuntimeError("the kernels were compiled without bounds checking")


def fuzz_file(path, mutation_count):
    from triasa.core.errors import InputError
    from triasa.core.structure import Details
    from triasa.formats.structure.reader import detect_format, read_structure

    data, outcomes = path.read_bytes(), Counter()
    format = detect_format(data)
    for seed in range(mutation_count):
        details = [Details.NONE, ~Details.ALL_MODELS, ~Details.NONE][seed % 3]
        try:
            structure = read_structure(
                mutate_content(data, random.Random(seed)), format, details, seed % 7 == 0
            )
        except InputError as error:
            assert "\n" not in str(error), (path, seed)
            outcomes["rejected"] += 1
        except BaseException as error:
            error.add_note(f"{path}, seed {seed}")
            raise
        else:
            topology = structure.topology
            assert {len(column) for column in topology.atoms} == {structure.coordinates.shape[1]}, (
                path,
                seed,
            )
            assert (
                topology.atoms.chain_index.max() < len(set(topology.chain_ids)) == len(topology.chain_ids)
            ), (path, seed)
            outcomes["read"] += 1
    return outcomes


def main():
    warnings.simplefilter("error", RuntimeWarning)
    # Numba reads these on import, and its cache does not record whether bounds were checked.
    with tempfile.TemporaryDirectory() as cache_directory:
        os.environ.update(NUMBA_BOUNDSCHECK="1", NUMBA_CACHE_DIR=cache_directory)
        check_bounds_checking()
        print(json.dumps({name: fuzz_file(Path(name), int(sys.argv[1])) for name in sys.argv[2:]}))


if __name__ == "__main__":
    main()
