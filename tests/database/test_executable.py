"""Every database command, through the installed executable."""

import os
import re
import signal
import subprocess
import sys
import time
from pathlib import Path

from support.dssp_text import make_dssp_text

COMMANDS = [
    "ingest 1abc.dssp 2abc.dssp",
    "settings min_count 0",
    "status",
    "check",
    "hoa QSG",
    "sql SELECT(1)",
    "export hoa -o hoa.parquet",
    "remove 2abc",
    "release create 1 -o release --allow-unknown",
    "report -o report.html",
]


def test_commands_exit_with_status_0_without_importing_pandas_or_sqlalchemy(write_file, empty_database):
    for name in ("1abc", "2abc"):
        write_file(f"{name}.dssp", make_dssp_text(("QSG", [1, 40, 1])))
    environment = os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}

    for command in COMMANDS:
        arguments = [Path(sys.executable).with_name("triasa"), *command.split()]
        result = subprocess.run(arguments, capture_output=True, text=True, env=environment, timeout=300)

        assert result.returncode == 0, (command, result.stderr[-500:])
        modules = set(re.findall(r"^import time:.*\| +(\S+)$", result.stderr, re.MULTILINE))
        assert modules & {"duckdb", "pandas.core", "sqlalchemy"} == {"duckdb"}, command


def test_sigint_stops_a_query_without_a_traceback(db):
    # The children of a shell's background job inherit SIG_IGN, so the handler is set explicitly.
    code = """
import signal, duckdb, pyarrow
from triasa.cli.app import main
signal.signal(signal.SIGINT, signal.default_int_handler)
print(flush=True)
main()
"""
    arguments = [sys.executable, "-c", code, "sql", "SELECT sum(hash(i)) FROM range(1e13::BIGINT) AS t(i)"]
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            process.stdout.readline()
            time.sleep(2)
            process.send_signal(signal.SIGINT)
            _, stderr = process.communicate(timeout=60)
        finally:
            process.kill()

    assert (process.returncode, stderr) == (130, "")
