"""The `triasa-dssp` executable, which takes mkdssp's command lines.

Callers start it for each structure, so it imports neither Typer nor Arrow, and NumPy only to measure.
"""

import argparse
import os
import sys
from pathlib import Path
from typing import NoReturn

from triasa.cli.messages import print_compile_notice, print_message
from triasa.cli.process import format_error, run_program
from triasa.core.dssp_options import DEFAULT_MIN_PP_STRETCH, MKDSSP_VERSION, DsspOptions, infer_output_format
from triasa.core.entry_ids import get_suffix_format
from triasa.core.errors import TriasaError, UsageError
from triasa.core.version import __version__

_STDOUT_NAMES = (None, "-", "stdout", "/dev/stdout")
_INPUT_ONLY_FORMATS = ("pdb", "pqr", "gro", "bcif")


class _ArgumentParser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UsageError(message)


def _create_parser() -> argparse.ArgumentParser:
    parser = _ArgumentParser(
        prog="triasa-dssp",
        usage="%(prog)s [options] INPUT [OUTPUT]",
        description="Assign secondary structure, with the command line and the output of mkdssp.",
        epilog="Example: triasa-dssp 1crn.pdb 1crn.dssp",
        allow_abbrev=False,
    )
    add = parser.add_argument
    add("paths", nargs="*", help=argparse.SUPPRESS)
    add(
        "--output-format",
        metavar="dssp|mmcif",
        help="by default dssp if OUTPUT ends in .dssp or if -i is used, and otherwise mmcif",
    )
    add(
        "--min-pp-stretch",
        type=int,
        default=DEFAULT_MIN_PP_STRETCH,
        metavar="2|3",
        help="the residues in the shortest polyproline helix (default: %(default)s)",
    )
    add("--calculate-accessibility", action="store_true", help="include areas in mmCIF output")
    add("--write-other", action="store_true", help="list loops as OTHER in mmCIF output")
    add("--no-dssp-categories", action="store_true", help="annotate mmCIF output with struct_conf alone")
    add("-i", "--input", metavar="INPUT", help="the input file, as for mkdssp 2 and 3")
    add("-o", "--output", metavar="OUTPUT", help="the output file, as for mkdssp 2 and 3")
    add("-v", "--verbose", action="store_true", help="report what the measurement omitted")
    add("--quiet", action="store_true", help="print nothing but errors")
    # Callers choose their options by the first version number in this line.
    add("--version", action="version", version=f"mkdssp version {MKDSSP_VERSION} (triasa {__version__})")
    return parser


def _parse_arguments(command_line: list[str]) -> argparse.Namespace:
    """The arguments, with `input`, `output` and `output_format` resolved."""
    arguments, unknown_arguments = _create_parser().parse_known_intermixed_args(command_line)
    if unknown_arguments:
        raise UsageError(f"unsupported option {unknown_arguments[0].partition('=')[0]}; see --help")
    default_format = "dssp" if arguments.input else "mmcif"
    paths = arguments.paths
    if not arguments.input and not paths:
        raise UsageError("no input file; usage: triasa-dssp [options] INPUT [OUTPUT]")
    arguments.input = arguments.input or paths.pop(0)
    arguments.output = arguments.output or (paths.pop(0) if paths else None)
    if paths:
        raise UsageError(
            f"unexpected argument {paths[0]}; for several files, use `triasa dssp FILE... -o DIR`"
        )
    # A shell pattern that matches two files must not overwrite the second.
    if get_suffix_format(arguments.output or "") in _INPUT_ONLY_FORMATS and os.path.exists(arguments.output):
        raise UsageError(
            f"{arguments.output}: the output would overwrite this structure; choose another name"
        )
    arguments.output_format = (
        arguments.output_format or infer_output_format(arguments.output) or default_format
    )
    return arguments


def _run_mkdssp(command_line: list[str]) -> None:
    arguments = _parse_arguments(command_line)
    options = DsspOptions(
        output_format=arguments.output_format,
        min_pp_stretch=arguments.min_pp_stretch,
        accessibility=arguments.calculate_accessibility,
        write_other=arguments.write_other,
        dssp_categories=not arguments.no_dssp_categories,
    ).check_values()

    from triasa.files.compression import prefix_errors, read_bytes
    from triasa.files.output_compression import compress_for_path
    from triasa.files.outputs import check_output_path
    from triasa.formats.structure.reader import detect_format, read_structure
    from triasa.geometry.precompilation import compile_concurrently
    from triasa.measurement.dssp import REQUIRED_DETAILS, render_dssp

    data = read_bytes(Path("/dev/stdin" if arguments.input == "-" else arguments.input))
    # Biopython turns any text on stderr into a warning.
    shows_notice = sys.stderr.isatty() and not arguments.quiet
    with prefix_errors(arguments.input), compile_concurrently(print_compile_notice if shows_notice else None):
        # As in mkdssp, the content decides the format: callers pass temporary files under any name.
        format = "pqr" if get_suffix_format(arguments.input) == "pqr" else detect_format(data)
        output, omissions = render_dssp(read_structure(data, format, REQUIRED_DETAILS), options)
    if arguments.output in _STDOUT_NAMES:
        sys.stdout.buffer.write(output)
        sys.stdout.flush()
    else:
        output_path = Path(arguments.output)
        check_output_path(output_path, [arguments.input])
        # Not by renaming a temporary file: biotite reads the output through a handle that it opened earlier.
        output_path.write_bytes(compress_for_path(output, output_path))
    if arguments.verbose and (summary := str(omissions)):
        print_message(summary)


def run_command_line(command_line: list[str]) -> int:
    """Run with the arguments in `command_line`, and return the exit status."""
    try:
        _run_mkdssp(command_line)
    except BrokenPipeError:  # the downstream process closed stdout
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (TriasaError, OSError, MemoryError) as error:
        print_message(format_error(error))
        return 2 if isinstance(error, UsageError) else 1
    return 0


def main() -> None:
    run_program(lambda: sys.exit(run_command_line(sys.argv[1:])))
