"""Agreement with mkdssp 4 over the structure corpus: measured values, and classic output byte for byte.

triasa reads the original files; mkdssp gets one-conformer copies. MKDSSP names the program.
"""

import argparse
import math
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

import mkdssp_oracle
from triasa.core.dssp_options import DsspOptions
from triasa.core.errors import InputError, NoProteinError
from triasa.core.records import SS_STATES
from triasa.formats.structure.reader import detect_format, read_structure
from triasa.measurement.dssp import REQUIRED_DETAILS, render_dssp
from triasa.measurement.residues import measure_frame
from triasa.measurement.selection import select_atoms

AREA_TOLERANCE = 0.55  # Å² from mkdssp's integer
ANGLE_TOLERANCE = 0.15  # degrees; both values are rounded to 0.1
VALUE_DIFFERENCE_KINDS = ("area", "secondary structure", "phi or psi", "only in mkdssp", "only in triasa")
COLUMN_GROUPS = {
    "numbering and break markers": (slice(0, 13), slice(14, 16)),
    "amino acid or disulfide letter": (slice(13, 14),),
    "state": (slice(16, 17),),
    "helix, bend and chirality flags": (slice(17, 23),),
    "ladders, partners and sheet": (slice(23, 34),),
    "ACC": (slice(34, 38),),
    "hydrogen bonds": (slice(38, 83),),
    "TCO and angles": (slice(83, 115),),
    "CA position": (slice(115, None),),
}
HEADER_GROUPS = {
    "counts": slice(6, 7),
    "total area": slice(7, 8),
    "bond counts": slice(8, 22),
    "histograms": slice(22, 27),
}


def split_output(text: str) -> tuple[list[str], list[str]]:
    """The header lines and the residue and break lines of classic output."""
    header, _, body = text.partition("  #  RESIDUE")
    return header.splitlines(), body.splitlines()[1:]


def parse_residue_values(text: str) -> dict:
    """(chain, number, insertion code) to (area, state, phi, psi), from classic output."""
    return {
        (line[11].strip(), int(line[5:10]), line[10].strip()): (
            int(line[34:38]),
            line[16].strip() or "C",
            float(line[103:109]),
            float(line[109:115]),
        )
        for line in split_output(text)[1]
        if line[13] != "!"
    }


def measure_residue_values(data: bytes, format: str = "pdb") -> dict:
    """The same mapping as `parse_residue_values`, from the measurement behind `triasa rsa`."""
    structure = read_structure(data, format)
    try:
        residues = measure_frame(select_atoms(structure), structure.coordinates[0]).residues
    except NoProteinError:
        return {}
    keys = zip(residues.chain.tolist(), residues.resnum.tolist(), residues.icode.tolist(), strict=True)
    states = [SS_STATES[state] for state in residues.ss]
    values = zip(residues.asa.tolist(), states, residues.phi.tolist(), residues.psi.tolist(), strict=True)
    return dict(zip(keys, values, strict=True))


def is_same_angle(actual: float, expected: float) -> bool:
    if expected == 360:
        return math.isnan(actual)
    return abs((actual - expected + 180) % 360 - 180) <= ANGLE_TOLERANCE


def find_value_differences(actual: dict, expected: dict) -> Iterator[tuple[str, tuple]]:
    """The kind and the residue key of each difference between triasa's values and mkdssp's."""
    yield from (("only in triasa", key) for key in actual.keys() - expected.keys())
    for key, (area, state, phi, psi) in expected.items():
        if key not in actual:
            yield "only in mkdssp", key
            continue
        if abs(actual[key][0] - area) > AREA_TOLERANCE:
            yield "area", key
        if actual[key][1] != state:
            yield "secondary structure", key
        if not (is_same_angle(actual[key][2], phi) and is_same_angle(actual[key][3], psi)):
            yield "phi or psi", key


def render_classic(data: bytes) -> str:
    return render_dssp(read_structure(data, detect_format(data), REQUIRED_DETAILS), DsspOptions())[0].decode()


def index_residue_lines(text: str) -> dict[str, str]:
    """The residue lines of classic output, by their residue number, insertion code and chain."""
    return {line[5:12]: line for line in split_output(text)[1] if line[13] != "!"}


def find_line_differences(actual: str, expected: str) -> Iterator[tuple[list[str], str, str]]:
    """For each residue line that differs: the column groups that do, triasa's line and mkdssp's."""
    actual_lines = index_residue_lines(actual)
    for key, expected_line in index_residue_lines(expected).items():
        if (line := actual_lines.get(key, "")) != expected_line:
            groups = [
                name
                for name, slices in COLUMN_GROUPS.items()
                if any(line[s] != expected_line[s] for s in slices)
            ]
            yield groups if line else ["no such line"], line, expected_line


def print_counts(name: str, counts_by_file: Counter, total_count: int) -> None:
    count = counts_by_file.total()
    print(
        f"  {name}: {count:,} differ in {len(counts_by_file)} files, {1 - count / total_count:.4%} agree",
        dict(counts_by_file.most_common(6)),
    )


def compare_files(paths: list[Path], lists_differences: bool, uses_originals: bool) -> None:
    residue_count, refused_names = 0, []
    value_counts, line_counts, header_counts = (defaultdict(Counter) for _ in range(3))
    for path in paths:
        data = path.read_bytes()
        if uses_originals:
            expected = mkdssp_oracle.run_mkdssp(data.decode())
        else:
            expected = mkdssp_oracle.load_or_compute_output(path)
        if expected.startswith(mkdssp_oracle.ERROR_PREFIX):
            refused_names.append(path.name)
            continue
        actual_values, expected_values = (
            measure_residue_values(data, detect_format(data)),
            parse_residue_values(expected),
        )
        residue_count += len(expected_values)
        for kind, key in find_value_differences(actual_values, expected_values):
            value_counts[kind][path.name] += 1
            if lists_differences:
                print(path.name, kind, key, actual_values.get(key), expected_values.get(key))
        try:
            actual = render_classic(data)
        except InputError:
            actual = ""
        for groups, line, expected_line in find_line_differences(actual, expected):
            for group in ("any column", *groups):
                line_counts[group][path.name] += 1
            if lists_differences:
                print(f"{path.name} {'; '.join(groups)}\n{line}\n{expected_line}")
        for group, rows in HEADER_GROUPS.items():
            if expected_values and split_output(actual)[0][rows] != split_output(expected)[0][rows]:
                header_counts[group][path.name] += 1

    file_count = len(paths) - len(refused_names)
    print(f"{file_count:,} files, {residue_count:,} residues")
    print(f"mkdssp refused {', '.join(refused_names) or 'none'}")
    print("Measured values")
    for kind in VALUE_DIFFERENCE_KINDS:
        print_counts(kind, value_counts[kind], residue_count)
    print("Residue lines")
    for group in ("any column", "no such line", *COLUMN_GROUPS):
        print_counts(group, line_counts[group], residue_count)
    print("Headers")
    for group in HEADER_GROUPS:
        print_counts(group, header_counts[group], file_count)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--every", type=int, default=1, metavar="N", help="compare every Nth file")
    parser.add_argument("--list", action="store_true", help="print each difference")
    parser.add_argument("--originals", action="store_true", help="give mkdssp the unmodified files")
    arguments = parser.parse_args()
    paths = mkdssp_oracle.list_corpus_files()[:: arguments.every]
    for suffix in sorted({path.suffix for path in paths}):
        print(f"== {suffix} files")
        compare_files([path for path in paths if path.suffix == suffix], arguments.list, arguments.originals)


if __name__ == "__main__":
    main()
