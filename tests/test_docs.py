"""The examples in the README and docs/ run and print what they show, and every link resolves."""

import contextlib
import io
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import typer
from typer.testing import CliRunner

import triasa
from support.structures import HELIX, build_peptide, build_peptide_pdb, format_pdb, format_pdb_records
from support.trajectories import write_trajectory
from triasa.cli.app import app
from triasa.core import resources

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").rglob("*.md"))]
UBIQUITIN = "MQIFVKTLTGKTITLEVEPSDTIENVKAKIQDKEGIPPDQQRLIFAGKQLEDGRTLSDYNIQKESTLHLVLRLRGG"
LYSOZYME = (
    "KVFGRCELAAAMKRHGLDNYRGYSLGNWVCAAKFESNFNTQATNRNTDGSTDYGILQINSRWWCNDGRTPGSRNLCNIPCSALLSSDITASVNCAKKIV"
)
ASSEMBLY_REMARKS = """\
REMARK 350 BIOMOLECULE: 1
REMARK 350 APPLY THE FOLLOWING TO CHAINS: A, B
REMARK 350   BIOMT1   1  1.000000  0.000000  0.000000        0.00000
REMARK 350   BIOMT2   1  0.000000  1.000000  0.000000        0.00000
REMARK 350   BIOMT3   1  0.000000  0.000000  1.000000        0.00000
"""
CODE_BLOCK = re.compile(
    r"^```(\w+)\n(.*?)^```\n(?:\s*<!-- output -->\s*^```text\n(.*?)^```)?", re.MULTILINE | re.DOTALL
)
SHELL_SYNTAX = re.compile(r"[|<>$;*]")


def find_code_blocks(page, *languages):
    """Each block's language, code, and expected output or ""."""
    return [block for block in CODE_BLOCK.findall(page.read_text(encoding="utf-8")) if block[0] in languages]


def find_console_commands(page):
    blocks = [code.replace("\\\n", " ") for _, code, _ in find_code_blocks(page, "console")]
    lines = [line for code in blocks for line in re.findall(r"^\$ (.*)", code, re.MULTILINE)]
    commands = [
        [w for w in shlex.split(line, comments=True) if not re.match(r"[A-Z0-9_]+=", w)] for line in lines
    ]
    return [
        words
        for words in commands
        if words[0] in ("make", "triasa") or re.search(r"python \S+\.py", " ".join(words))
    ]


def find_links(page):
    return re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8"))


def parametrise_pages(has_content):
    pages = list(filter(has_content, PAGES))
    return pytest.mark.parametrize("page", pages, ids=[str(page.relative_to(ROOT)) for page in pages])


@pytest.fixture(scope="session")
def example_directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp("examples")
    (directory / "structures").mkdir()
    header = {"method": "X-RAY DIFFRACTION", "resolution": 1.5}
    protein = build_peptide(UBIQUITIN, angles=HELIX)
    models = [build_peptide(UBIQUITIN, angles=np.add(HELIX, shift)) for shift in (0, 4, 8)]
    partner = build_peptide(LYSOZYME[:20], "B", angles=HELIX, shift=(6, -6, 0))
    files = {
        "protein.pdb": format_pdb(protein, **header),
        "complex.pdb": ASSEMBLY_REMARKS + format_pdb(protein + partner, **header),
        "models.pdb": "".join(f"MODEL\n{format_pdb_records(atoms)}ENDMDL\n" for atoms in models),
        "structures/1abc.pdb": build_peptide_pdb("MKQSGA", **header),
        "structures/2abc.pdb": build_peptide_pdb("AQSGW", **header),
        "structures/3abc.pdb": build_peptide_pdb(UBIQUITIN, **header),
        "sequences.fasta": f">ubiquitin\n{UBIQUITIN}\n>lysozyme\n{LYSOZYME}\n",
        "areas.csv": "position,aa,asa\n1,Q,120\n2,S,95.5\n3,G,40\n",
        "mutations.csv": "mutation,ddg\nI3A,3.2\nV5A,2.4\nK6E,-0.4\nL8A,0.3\n",
        "obsolete.dat": " LIST OF OBSOLETE ENTRIES\nOBSLTE    31-JUL-94 1ABC     2ABC\n",
    }
    for name, text in files.items():
        (directory / name).write_text(text)
    write_trajectory(directory / "run.xtc", [[atom.xyz for atom in atoms] for atoms in models])
    demo = resources.DATA / "demo"
    triasa.connect(directory / "triasa.duckdb").ingest(
        demo / "newer.parquet", metadata=demo / "entries.parquet"
    )
    return directory


def run_shell_block(code):
    """Plain triasa commands run in this process, which saves their start-up time."""
    lines = [line for line in code.replace("\\\n", " ").splitlines() if line.strip()]
    if SHELL_SYNTAX.search(code) or not all(line.startswith("triasa ") for line in lines):
        process = subprocess.run(["bash", "-eo", "pipefail", "-c", code], capture_output=True, text=True)
        assert process.returncode == 0, f"{code}\n{process.stderr}"
        return process.stdout
    results = [CliRunner().invoke(app, shlex.split(line, comments=True)[1:]) for line in lines]
    for line, result in zip(lines, results, strict=True):
        assert result.exit_code == 0, f"{line}\n{result.output}{result.exception!r}"
    return "".join(result.stdout for result in results)


@parametrise_pages(lambda page: find_code_blocks(page, "sh", "python", "sql"))
def test_examples_run(page, example_directory, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(example_directory, tmp_path / "copy"))
    monkeypatch.delenv("TRIASA_DB", raising=False)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    namespace = {}
    for language, code, expected_output in find_code_blocks(page, "sh", "python", "sql"):
        if language == "sh":
            output = run_shell_block(code)
        elif language == "python":
            with contextlib.redirect_stdout(io.StringIO()) as stream:
                exec(code, namespace)
            output = stream.getvalue()
        else:
            rows = triasa.connect("triasa.duckdb").sql(code)
            assert len(rows), code
            output = rows.to_string(index=False)
        if expected_output:
            assert output.split() == expected_output.split(), code
    if "obsolete.dat" in page.read_text(encoding="utf-8"):
        assert set(triasa.connect("triasa.duckdb").table("entries").entry_id) & {"1abc", "2abc"} == {"2abc"}


@parametrise_pages(find_console_commands)
def test_commands_that_are_not_run_exist(page):
    for program, *words in find_console_commands(page):
        if program == "make":
            assert f"\n{words[0]}:" in (ROOT / "Makefile").read_text()
        elif program == "triasa":
            command = typer.main.get_command(app)
            while hasattr(command, "commands") and not words[0].startswith("-"):
                command = command.commands[words.pop(0)]
            options = {"--help", *(flag for parameter in command.params for flag in parameter.opts)}
            assert {word.partition("=")[0] for word in words if re.match("--?[a-z]", word)} <= options, words
        else:
            assert (ROOT / next(word for word in words if word.endswith(".py"))).exists(), words


@parametrise_pages(find_links)
def test_links_resolve(page):
    for target, anchor in find_links(page):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            titles = re.findall(r"^#+ (.*)", path.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in {re.sub(r"[^\w-]", "", title.lower().replace(" ", "-")) for title in titles}
