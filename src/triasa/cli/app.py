"""The `triasa` executable: its table of commands, and its entry point."""

from collections.abc import Callable
from importlib import import_module
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from triasa.cli.commands import release
from triasa.cli.process import report_errors, run_program
from triasa.core.version import __version__

# Command NAME is the function run_NAME_command in triasa/cli/commands/NAME.py.
COMMANDS_BY_JOB = {
    "Get started": ["demo", "fetch"],
    "Measure structures": ["rsa", "atoms", "interface", "ensemble", "variants", "dssp"],
    "Convert areas": ["convert"],
    "Build a database": ["ingest", "remove", "settings", "status", "check"],
    "Query and publish": ["hoa", "sql", "export", "report", "release"],
    "Predict from sequence": ["predict", "dataset", "train", "evaluate"],
}


class _GroupedByJob(TyperGroup):
    def format_commands(self, ctx: Any, formatter: Any) -> None:
        width = max(map(len, self.commands))
        for job, names in COMMANDS_BY_JOB.items():
            with formatter.section(job):
                formatter.write_dl(
                    [(name.ljust(width), self.commands[name].get_short_help_str(100)) for name in names]
                )


def _create_group(
    commands: dict[str, Callable[..., None]], help: str, cls: type[TyperGroup] = TyperGroup
) -> typer.Typer:
    group = typer.Typer(
        cls=cls,
        help=help,
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,  # importing Rich would double the time of --help
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 120},
    )
    for name, command in commands.items():
        group.command(name)(report_errors(command))
    return group


app = _create_group(
    {
        name: getattr(import_module(f"triasa.cli.commands.{name}"), f"run_{name}_command")
        for names in COMMANDS_BY_JOB.values()
        for name in names
        if name != "release"
    },
    "Solvent accessibility of protein residues: measure it, tabulate it in SQL, predict it.\n\n"
    "Example: triasa rsa protein.pdb",
    _GroupedByJob,
)
app.add_typer(
    _create_group(
        {
            "create": release.run_create_command,
            "verify": release.run_verify_command,
            "diff": release.run_diff_command,
        },
        "Write, verify and compare releases.\n\nExample: triasa release create 2027.1 -o hoa-2027.1",
    ),
    name="release",
)


def _print_version(is_requested: bool) -> None:
    if is_requested:
        print(f"triasa {__version__}")
        raise typer.Exit


@app.callback()
def _declare_options(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version and exit."),
    ] = False,
) -> None:
    pass


def main() -> None:
    run_program(lambda: app(prog_name="triasa"))
