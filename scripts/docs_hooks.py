"""MkDocs hooks: the command reference, generated from the commands' help."""

import typer
from typer.testing import CliRunner

from triasa.cli.app import COMMANDS_BY_JOB, app


def format_command_help(*words: str) -> str:
    command = typer.main.get_command(app)
    for word in words:
        command = command.commands[word]
    if hasattr(command, "commands"):
        return "\n".join(format_command_help(*words, name) for name in command.commands)
    result = CliRunner().invoke(app, [*words, "--help"], prog_name="triasa", terminal_width=100)
    return f"### triasa {' '.join(words)}\n\n```text\n{result.stdout}```\n"


def on_page_markdown(markdown: str, **_: object) -> str:
    if "<!-- commands -->" not in markdown:
        return markdown
    sections = [
        f"## {job}\n\n" + "\n".join(map(format_command_help, names)) for job, names in COMMANDS_BY_JOB.items()
    ]
    return markdown.replace("<!-- commands -->", "\n".join(sections))
