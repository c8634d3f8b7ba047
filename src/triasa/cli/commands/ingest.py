"""`triasa ingest`."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from triasa.cli.database import get_database
from triasa.cli.messages import print_compile_notice, print_message, show_progress
from triasa.cli.options import (
    AssemblyOption,
    DatabaseOption,
    JobsOption,
    ProbeRadiusOption,
    RadiiOption,
    ShieldOption,
)
from triasa.core.defaults import PROBE_RADIUS
from triasa.core.errors import UsageError
from triasa.core.text import format_count

if TYPE_CHECKING:
    from triasa.ingestion.summary import IngestSummary

_MAX_PRINTED_ITEMS = 10


def run_ingest_command(
    paths: Annotated[
        list[Path] | None, typer.Argument(metavar="PATH", help="Files, directories, and tar or zip archives.")
    ] = None,
    metadata: Annotated[
        list[Path] | None,
        typer.Option(
            metavar="FILE", help="A table of methods and resolutions, or a wwPDB index. Repeatable."
        ),
    ] = None,
    replace: Annotated[
        bool, typer.Option("--replace", help="Replace an entry that has the same id and other content.")
    ] = False,
    assembly: AssemblyOption = None,
    shield: ShieldOption = None,
    radii: RadiiOption = "dssp",
    probe_radius: ProbeRadiusOption = PROBE_RADIUS,
    jobs: JobsOption = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Measure on this Dask cluster.")
    ] = None,
    db: DatabaseOption = None,
) -> None:
    """Load structures, DSSP files and residue tables, and update the maxima.

    Example: triasa ingest structures/ dssp.tar.xz --metadata entries.csv
    """
    if not paths and not metadata:
        raise UsageError("give at least one PATH, or --metadata FILE")
    with show_progress("Loading") as progress:
        summary = get_database(db).ingest(
            paths or (),
            metadata=metadata,
            replace=replace,
            assembly=assembly,
            shield=shield,
            radii=radii,
            probe_radius=probe_radius,
            jobs=jobs,
            scheduler=scheduler,
            progress=progress,
            on_compile=print_compile_notice,
        )
    _print_file_messages(summary)
    _print_counts(summary)
    if summary.failed:
        raise typer.Exit(1)


def _print_first_items(label: str, items: Sequence[str]) -> None:
    for item in items[:_MAX_PRINTED_ITEMS]:
        print_message(f"{label}: {item}")
    if len(items) > _MAX_PRINTED_ITEMS:
        print_message(f"{label}: {len(items) - _MAX_PRINTED_ITEMS:,} more")


def _print_file_messages(summary: IngestSummary) -> None:
    _print_first_items("skipped", [f"{path}: {reason}" for path, reason in summary.skipped])
    _print_first_items(
        "replaced",
        [
            f"{entry_id}: {old_source} by {new_source}"
            for entry_id, old_source, new_source in summary.replacements
        ],
    )
    for warning in summary.metadata_warnings:
        print_message(f"warning: {warning}")
    for path, reason in summary.failed:
        print_message(f"error: {path}: {reason}")


def _print_counts(summary: IngestSummary) -> None:
    if summary.metadata_rows:
        print_message(
            f"Metadata: {format_count(summary.metadata_rows, 'row')}; "
            f"{format_count(summary.metadata_changed, 'entry')} changed."
        )
    replaced = f", {summary.replaced:,} replaced" if summary.replaced else ""
    print_message(
        f"Loaded {format_count(summary.loaded, 'entry')} "
        f"({format_count(summary.residues, 'residue')}{replaced}); "
        f"{summary.unchanged:,} unchanged, {len(summary.skipped):,} skipped, {len(summary.failed):,} failed."
    )
    if summary.remeasured:
        print_message(
            f"Measured again: {format_count(summary.remeasured, 'entry')} "
            "stored with other options or by an older version."
        )
    if summary.left_out:
        print_message(f"Left out: {format_count(summary.left_out, 'residue')} without a full backbone.")
    if summary.not_counted:
        reasons = ", ".join(f"{count:,} {reason}" for reason, count in summary.not_counted.most_common())
        print_message(f"Not counted: {format_count(summary.not_counted.total(), 'residue')} ({reasons}).")
    if summary.unknown_counted or summary.unknown_not_counted:
        print_message(
            f"Entries of unknown method or resolution: {summary.unknown_counted:,} counted, "
            f"{summary.unknown_not_counted:,} not. "
            "Supply them with --metadata FILE, or see the setting count_unknown."
        )
    print_message(
        f"Maxima: {summary.maxima_raised:,} raised, {summary.maxima_lowered:,} lowered, "
        f"{summary.maxima_new:,} new."
    )
    if summary.reference_sources:
        from triasa.database.queries import describe_reference_coverage

        print_message(describe_reference_coverage(summary.reference_sources))
