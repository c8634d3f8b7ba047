"""Every command and public function, on a small and a large input, beside a peer or a baseline.

Usage: python benchmarks/everything.py [TASK...]. It needs zsasa on the PATH.

predict_speed.py and esm_speed.py time the predictions.

It prints the table of docs/validation/benchmarks.md. Each time is a whole process, and a run under 2 s is
the best of two.
"""

import os
import shlex
import shutil
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

import corpus
from timing import TRIASA, build_python_command, time_command

INPUTS = corpus.CACHE / "everything"
ZSASA_OPTIONS = "--n-points=401", "--precision=f32", "--bitmask=filter"
RELEASE = corpus.ROOT / "src" / "triasa" / "data" / "release"
QUERY = "SELECT aa, ss, avg(rsa) FROM residue_rsa GROUP BY ALL"

PANDAS_CONVERT_CODE = f"""
import pandas as pd
table = pd.read_csv('{{table}}', keep_default_na=False)
if 'context' not in table:
    is_bonded = (table.id == table.id.shift()) & (table.position.diff() == 1)
    next_aa = table.aa.where(is_bonded, '.').shift(-1, fill_value='.')
    table['context'] = table.aa.shift().where(is_bonded, '.') + table.aa + next_aa
reference = pd.read_csv('{RELEASE}/reference.tsv', sep='\\t', usecols=[0, 1], keep_default_na=False)
table = table.merge(reference, on='context', how='left')
table.assign(rsa=table.asa / table.max_asa).to_csv('out.csv', index=False)
"""
PYTHON_LOOP_CODE = """
import triasa.core.contexts, Bio.SeqIO
reference = triasa.Reference()
maximum = dict(zip(triasa.core.contexts.get_context_names(), reference.values.tolist()))
for record in Bio.SeqIO.parse('{fasta}', 'fasta'):
    padded = '.' + str(record.seq) + '.'
    [50 / maximum.get(padded[i : i + 3], 1) for i in range(len(record))]
"""
TO_RSA_CODE = """
import Bio.SeqIO
reference = triasa.Reference()
for record in Bio.SeqIO.parse('{fasta}', 'fasta'):
    reference.to_rsa(numpy.full(len(record), 50), record)
"""


class Task(NamedTuple):
    """Templates are filled from each input's fields. `db` in the Python code is the input's database."""

    name: str
    inputs: dict[str, dict]
    command: str | None
    code: str | None
    baseline_name: str = ""
    baseline: tuple = ()


def build_sql_command(statement):
    return build_python_command(
        f"import duckdb; duckdb.connect('work.duckdb').execute({statement!r}).fetchall()"
    )


def get_import_baseline(modules):
    return f"importing {modules}", build_python_command(f"import {modules}")


def describe_inputs(small, large, **fields):
    return {
        label: {name: str(INPUTS / template.format(size)) for name, template in fields.items()}
        for label, size in ((small, "small"), (large, "large"))
    }


STRUCTURES = {
    "1 mmCIF.gz": {"path": INPUTS / "one", "mutations": INPUTS / "small-mutations.csv"},
    "575 mmCIF.gz": {"path": INPUTS / "mirror" / "flat", "mutations": INPUTS / "large-mutations.csv"},
}
TRAJECTORY = {"topology": corpus.CACHE / "adk-heavy.pdb", "trajectory": corpus.CACHE / "adk-heavy-2000.xtc"}
FRAMES = {"10 frames": TRAJECTORY | {"stop": 10}, "500 frames": TRAJECTORY | {"stop": 500}}
DATABASES = describe_inputs("39 entries", "3.3 M residues", database="{}.duckdb")
SEQUENCES = describe_inputs("1 protein", "20,000 proteins", fasta="{}.fasta")
RELEASES = describe_inputs("35 entries", "7,276 entries", release="{}-release")
CHAINS = {
    "39 entries": {"database": INPUTS / "small.duckdb", "chains": INPUTS / "small-chains"},
    "171 entries": {"database": INPUTS / "medium.duckdb", "chains": INPUTS / "medium-chains"},
}
ARCHIVES = {"8 tar.xz, 3 M residues": {"path": corpus.DATA / "dssp"}}
AREAS = (
    "zsasa, areas alone",
    ("zsasa", "batch", *ZSASA_OPTIONS, "{path}"),
)
DUCKDB = "DuckDB, the same query"
EXTRACT_COMMAND = "for file in {path}/*.tar.xz; do tar xOf $file; done"

TASKS = [
    Task("rsa", STRUCTURES, "rsa {path} -o out.csv", "triasa.rsa('{path}')", *AREAS),
    Task("atoms", STRUCTURES, "atoms {path} -o out.csv", "triasa.measure_atoms('{path}')"),
    Task("interface", STRUCTURES, "interface {path} -o out.csv", "triasa.measure_interface('{path}')"),
    Task(
        "variants",
        STRUCTURES,
        "variants {mutations} --structures {path} -o out.csv",
        "triasa.annotate_variants('{mutations}', '{path}')",
    ),
    Task("dssp", STRUCTURES, "dssp {path} -o out", "triasa.write_dssp('{path}', 'out')"),
    Task(
        "ensemble",
        FRAMES,
        "ensemble {topology} {trajectory} --stop {stop} -o out.csv",
        "triasa.measure_ensemble('{topology}', '{trajectory}', stop={stop})",
    ),
    Task("ingest", STRUCTURES, "ingest {path}", "db.ingest('{path}')", *AREAS),
    Task(
        "ingest",
        ARCHIVES,
        "ingest {path}/*.tar.xz",
        "db.ingest('{path}')",
        "tar, extracting alone",
        ("sh", "-c", EXTRACT_COMMAND),
    ),
    *(
        Task(
            f"convert, by {kind}",
            describe_inputs("250 rows", "3 M rows", table=f"{{}}-{kind}s.csv"),
            "convert {table} --to rsa -o out.csv",
            "triasa.convert('{table}', 'rsa')",
            "pandas",
            build_python_command(PANDAS_CONVERT_CODE),
        )
        for kind in ("context", "position")
    ),
    Task(
        "Reference.to_rsa",
        SEQUENCES,
        None,
        "import numpy" + TO_RSA_CODE,
        "a dict and a loop",
        build_python_command(PYTHON_LOOP_CODE),
    ),
    Task(
        "hoa",
        DATABASES,
        "hoa QSG",
        "db.hoa('QSG')",
        DUCKDB,
        build_sql_command("FROM reference LEFT JOIN hoa USING (context) WHERE context = 'QSG'"),
    ),
    Task("sql", DATABASES, f"sql '{QUERY}'", f"db.sql('{QUERY}')", DUCKDB, build_sql_command(QUERY)),
    *(
        Task(
            f"export, {format}",
            DATABASES,
            f"export residues -o out.{format.lower()}",
            code,
            "DuckDB's COPY",
            build_sql_command(f"COPY (FROM residues) TO 'out.{format.lower()}'"),
        )
        for format, code in (("CSV", "db.table('residues')"), ("Parquet", None))
    ),
    Task("status", DATABASES, "status", "db.status()", *get_import_baseline("duckdb, pyarrow")),
    Task("check", DATABASES, "check", "db.check()", DUCKDB, build_sql_command("FROM fresh_maxima")),
    Task(
        "settings",
        DATABASES,
        "settings max_resolution 2",
        "db.settings(max_resolution=2)",
        "DuckDB, the maxima alone",
        build_sql_command("FROM fresh_maxima"),
    ),
    Task(
        "remove",
        DATABASES,
        "remove {entry}",
        "db.remove('{entry}')",
        "DuckDB, the maxima recomputed",
        build_sql_command("FROM fresh_maxima"),
    ),
    Task(
        "release create",
        DATABASES,
        "release create 1 -o out --allow-unknown",
        "db.release('1', 'out', allow_unknown=True)",
        "DuckDB, the maxima alone",
        build_sql_command("FROM fresh_maxima"),
    ),
    Task("release verify", RELEASES, "release verify {release}", None, *get_import_baseline("typer, numpy")),
    Task(
        "release diff", RELEASES, "release diff hoa {release}", None, *get_import_baseline("duckdb, pyarrow")
    ),
    Task(
        "report",
        DATABASES,
        "report -o out.html",
        "db.report('out.html')",
        *get_import_baseline("duckdb, pyarrow, matplotlib.figure"),
    ),
    Task(
        "demo",
        {"bundled": {}},
        "demo",
        None,
        *get_import_baseline("duckdb, pyarrow, alembic, matplotlib.figure"),
    ),
    Task(
        "fetch",
        describe_inputs("1 entry", "575 entries", ids="{}-ids.txt"),
        f"fetch {{ids}} -o out --mirror {INPUTS.as_uri()}/mirror",
        f"triasa.fetch('{{ids}}', 'out', mirror='{INPUTS.as_uri()}/mirror')",
        *get_import_baseline("typer, pyarrow"),
    ),
    Task("dataset", CHAINS, "dataset -o out", None, *get_import_baseline("duckdb, pyarrow, pyhmmer")),
    Task(
        "train window", CHAINS, "train window {chains} -o out", None, *get_import_baseline("pyarrow, pandas")
    ),
    Task(
        "evaluate",
        CHAINS,
        "evaluate {chains} --split train --model window",
        None,
        *get_import_baseline("pyarrow, pandas"),
    ),
]


def time_task(command, fields):
    """One cell of the table. The command runs in an empty directory, with a copy of the input's database."""

    def time_once():
        with tempfile.TemporaryDirectory(dir=corpus.CACHE) as directory:
            if "database" in fields:
                shutil.copy(fields["database"], Path(directory, "work.duckdb"))
                os.sync()
            words = (str(word).format(**fields) for word in command)
            return time_command(*words, cwd=directory, env=os.environ | {"TRIASA_DB": "work.duckdb"})

    if not command:
        return ""
    cost = time_once()
    return str(min(cost, time_once()) if cost.seconds < 2 else cost)


def main(task_names):
    time_command(sys.executable, Path(__file__).with_name("everything_inputs.py"))
    time_command(
        *build_python_command("import ensemble_speed as e; e.write_inputs(2000)"), cwd=Path(__file__).parent
    )
    for fields in CHAINS.values():
        if not fields["chains"].exists():
            time_command(TRIASA, "dataset", "-o", fields["chains"], "--db", fields["database"])
    entry = (INPUTS / "small-ids.txt").read_text()
    print("| Task | Input | Command | Python | Baseline | Its cost |\n" + "| --- " * 6 + "|")
    for task in TASKS:
        if task_names and task.name.split()[0].strip(",") not in task_names:
            continue
        code = f"import triasa\n{task.code}".replace("db.", "triasa.connect('work.duckdb').")
        commands = (
            task.command and ("sh", "-c", f"exec {shlex.quote(TRIASA)} {task.command}"),
            task.code and build_python_command(code),
            task.baseline,
        )
        for label, fields in task.inputs.items():
            cli, python, baseline = (time_task(command, {"entry": entry, **fields}) for command in commands)
            print(
                f"| `{task.name}` | {label} | {cli} | {python} | {task.baseline_name} | {baseline} |",
                flush=True,
            )


if __name__ == "__main__":
    main(sys.argv[1:])
