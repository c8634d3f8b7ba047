"""`triasa fetch`."""

from typing import Annotated

import typer

from triasa.cli.messages import print_message, show_progress
from triasa.cli.options import OutputDirectoryOption
from triasa.core.errors import UsageError
from triasa.core.text import format_count


def run_fetch_command(
    output: OutputDirectoryOption,
    ids: Annotated[
        list[str] | None, typer.Argument(metavar="ID", help="PDB ids, UniProt accessions, or files of them.")
    ] = None,
    indexes: Annotated[
        bool, typer.Option("--indexes", help="Also get resolu.idx and pdb_entry_type.txt, for --metadata.")
    ] = False,
    mirror: Annotated[
        str | None,
        typer.Option(metavar="URL", help="A copy of https://files.wwpdb.org/pub/pdb to use instead."),
    ] = None,
    alphafold_mirror: Annotated[
        str | None,
        typer.Option(metavar="URL", help="A server to use instead of https://alphafold.ebi.ac.uk."),
    ] = None,
    replace: Annotated[
        bool, typer.Option("--replace", help="Download files that the directory already has.")
    ] = False,
) -> None:
    """Download wwPDB entries and AlphaFold DB models, as mmCIF.

    Example: triasa fetch 1cbs P69905 ids.txt -o structures
    """
    from triasa.api.fetch import fetch

    if not ids and not indexes:
        raise UsageError("give at least one ID, or --indexes")
    with show_progress("Fetching") as progress:
        result = fetch(
            ids or (),
            output,
            indexes=indexes,
            mirror=mirror,
            alphafold_mirror=alphafold_mirror,
            replace=replace,
            progress=progress,
        )
    for name, cause in result.failed:
        print_message(f"error: {name}: {cause}")
    print_message(
        f"Fetched {format_count(len(result.downloaded), 'file')} into {output}; "
        f"{len(result.present):,} already present, {len(result.failed):,} failed."
    )
    if result.failed:
        raise typer.Exit(1)
