"""`triasa demo`."""

from pathlib import Path

from triasa.cli.messages import print_message
from triasa.cli.options import OutputDirectoryOption


def run_demo_command(output: OutputDirectoryOption = Path("triasa-demo")) -> None:
    """Show an interface and a mutation table, then build a database and its report, from bundled data.

    Example: triasa demo -o tour
    """
    from triasa.api.demo import run_demo

    for message in run_demo(output):
        print_message(message)
