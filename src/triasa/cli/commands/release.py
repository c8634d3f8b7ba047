"""`triasa release`."""

from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from triasa.cli.database import get_database
from triasa.cli.messages import print_message
from triasa.cli.options import DatabaseOption, FormatOption, OutputDirectoryOption, OutputOption
from triasa.core.text import format_count

ReleaseArgument = Annotated[Path, typer.Argument(help="A release directory, or hoa for the bundled release.")]


def run_create_command(
    version: Annotated[str, typer.Argument(help="A name to cite it by, such as 2027.1.")],
    output: OutputDirectoryOption,
    allow_unknown: Annotated[
        bool, typer.Option("--allow-unknown", help="Accept entries of unknown method or resolution.")
    ] = False,
    db: DatabaseOption = None,
) -> None:
    """Freeze the database's reference as a release, in a new directory.

    Example: triasa release create 2027.1 -o hoa-2027.1
    """
    counts = get_database(db).release(version, output, allow_unknown=allow_unknown)
    print_message(
        f"Wrote release {version} to {output}: {format_count(counts['entries'], 'entry')}, "
        f"{format_count(counts['observations'], 'observation')}, "
        f"{format_count(counts['contexts_observed'], 'context')} observed."
    )


def run_verify_command(directory: ReleaseArgument) -> None:
    """Check a release's files against its manifest.

    Example: triasa release verify hoa-2027.1
    """
    from triasa.api.releases import find_release

    release = find_release(directory)
    if errors := release.find_errors():
        for error in errors:
            print_message(f"error: {error}")
        raise typer.Exit(1)
    print_message(f"OK: release {release.version} matches its manifest.")


def run_diff_command(
    old: ReleaseArgument, new: ReleaseArgument, format: FormatOption = None, output: OutputOption = None
) -> None:
    """List the maxima that changed between two releases, and the entries added or removed.

    Example: triasa release diff hoa-2027.1 hoa-2027.2
    """
    from triasa.api.releases import diff_releases, find_release
    from triasa.formats.tables.writer import write_table

    changes = diff_releases(find_release(old), find_release(new))
    write_table(changes, output, format)
    counts = Counter(changes["change"].to_pylist())
    print_message(
        ", ".join(f"{change}: {count:,}" for change, count in counts.most_common()) or "No differences."
    )
