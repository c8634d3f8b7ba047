"""Record the files in data/. Run only with commit ea3f3a8 (triasa 0.1.0) and its `esm` extra installed:

    PYTHONPATH=CHECKOUT_OF_EA3F3A8/tests python tests/compatibility/generate_data.py

All inputs are synthetic. The database stores their absolute paths, so they are written to /data/example,
which must not exist and is deleted afterwards.
"""

import contextlib
import json
import lzma
import random
import shutil
from datetime import date
from operator import attrgetter
from pathlib import Path

from building import HELIX, peptide_mmcif, peptide_pdb
from dssp_text import dssp
from triasa.predict.table import predict
from typer.main import get_command

import triasa
from triasa.cli.app import app

DATA_DIRECTORY = Path(__file__).resolve().parent / "data"
INPUT_DIRECTORY = Path("/data/example")
RELATIONS = """amino_acids entries files hoa_history loads maxima maxima_settings metadata residues settings
    hoa reference residue_rsa observations rejections"""
FUNCTIONS = """connect convert fetch rsa Reference Reference.max_asa Reference.table Reference.to_asa
    Reference.to_rsa Database Database.arrow Database.check Database.close Database.hoa Database.ingest
    Database.reading Database.release Database.remove Database.report Database.settings Database.sql
    Database.status Database.table"""
RANDOM = random.Random(0)


def run_command(command_line):
    assert not app(command_line.split(), standalone_mode=False)


def generate_areas(sequence):
    return [RANDOM.randint(0, 40) if aa in "ACFGILMVW" else RANDOM.randint(20, 130) for aa in sequence]


def format_table(sequences):
    lines = [
        f"{entry_id},{aa},{area},{RANDOM.choice('HEC')}\n"
        for entry_id, sequence in sequences.items()
        for aa, area in zip(sequence, generate_areas(sequence), strict=True)
    ]
    return "entry_id,aa,asa,ss\n" + "".join(lines)


def serialize_rows(rows):
    return {"columns": list(rows[0]), "rows": [list(row.values()) for row in rows]}


def read_relation(database, name):
    return serialize_rows(database.arrow(f"FROM {name}").to_pylist())


def write_database_and_release():
    sequence = "MKQSGAVLDEQSGFWYHRNTPICQSGK"
    xray = {"method": "X-RAY DIFFRACTION", "r_factor": 0.19, "deposited": date(2005, 3, 31)}
    broken_sequence = "MKQSG!AVXDEQSGK"
    inputs = {
        "first/1aaa.pdb": peptide_pdb(sequence, resolution=1.5, **xray),
        "first/2bbb.cif": peptide_mmcif(sequence[3:], angles=HELIX, resolution=2.6, **xray),
        "first/3ccc.dssp": dssp((broken_sequence, generate_areas(broken_sequence)), ("GQSGA", [70] * 5)),
        "first/4ddd.pdb": peptide_pdb("AQSGWK", method="SOLUTION NMR"),
        "first/notes.csv": "name,value\na,1\n",
        "second/5eee.cif": peptide_mmcif("GGQSGGHHW", resolution=1.1, **xray),
        "second/6fff.pdb": peptide_pdb("KQSGAV", resolution=3.2, **xray),
        "second/areas.csv": format_table({"7ggg": sequence, "model_1": "AQSGAQSGA"}),
        "metadata.csv": "entry_id,method,resolution\n3ccc,X-ray,1.8\n7ggg,X-ray,2.0\n8hhh,NMR,\n",
    }
    for name, text in inputs.items():
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(text)
    (DATA_DIRECTORY / "9new.dssp").write_text(dssp(("MKQSGWW", [190, 150, 140, 135, 60, 90, 200])))
    (DATA_DIRECTORY / "areas.csv").write_text("entry_id,position,aa,asa\nx,1,Q,96\nx,2,S,60\nx,3,G,40\n")
    (DATA_DIRECTORY / "sequence.fasta").write_text(f">example\n{sequence}\n")

    database = triasa.connect("database.duckdb")
    assert not database.ingest("first", metadata="metadata.csv", jobs=1).failed
    database.settings(max_resolution=2.8, min_count=1)
    assert not database.ingest("second", jobs=1).failed
    database.remove("5eee")
    database.release("1.0", "release", allow_unknown=True)
    shutil.copytree("release", DATA_DIRECTORY / "release")
    (DATA_DIRECTORY / "database.duckdb.xz").write_bytes(lzma.compress(database.path.read_bytes()))

    expected = {
        "relations": {name: read_relation(database, name) for name in RELATIONS.split()},
        "status": database.status(),
        "settings": database.settings(),
        "release_reference": serialize_rows(triasa.Reference("release").table().to_dict("records")),
    }
    copy = triasa.connect(shutil.copy(database.path, "copy.duckdb"))
    copy.ingest(DATA_DIRECTORY / "9new.dssp", jobs=1)
    expected["hoa_after_ingest"] = read_relation(copy, "hoa")
    database.remove("1aaa")
    expected["hoa_after_remove"] = read_relation(database, "hoa")
    database.release("2.0", "new-release", allow_unknown=True)
    run_command("release diff release new-release -o diff.json")
    expected["diff_after_remove"] = serialize_rows(json.loads(Path("diff.json").read_text()))
    expected_json = json.dumps(expected, default=str)
    (DATA_DIRECTORY / "expected.json.xz").write_bytes(lzma.compress(expected_json.encode()))


def write_models():
    sequences = {
        f"chain{index}": "".join(RANDOM.choices("ACDEFGHIKLMNPQRSTVWY", k=60)) for index in range(40)
    }
    Path("training.csv").write_text(format_table(sequences))
    triasa.connect("training.duckdb").ingest("training.csv", jobs=1)
    run_command("dataset -o dataset --db training.duckdb --validation 0.25")
    for kind, options in {
        "lookup": f"--reference {INPUT_DIRECTORY}/release",
        "window": "--reference tien",
        "balanced": "",
        "esm": "--encoder facebook/esm2_t6_8M_UR50D --hidden 8 --epochs 20",
    }.items():
        run_command(f"train {kind} dataset -o models/{kind} {options}")
    shutil.copytree("models", DATA_DIRECTORY / "models")
    # Later releases ship another esm-fast, so this one is kept as a saved model.
    shipped_directory = Path(triasa.__file__).parent / "data" / "models" / "esm-fast"
    shutil.copytree(shipped_directory, DATA_DIRECTORY / "models" / "esm-fast")


def write_predictions():
    from test_released_predictions import predict_case

    cases = [(model, False, False) for model in ("lookup", "window", "balanced", "esm-fast", "esm")]
    cases += [(model, True, False) for model in ("lookup", "window", "balanced", "esm")]
    cases += [(model, True, True) for model in ("window", "balanced")]
    (DATA_DIRECTORY / "predictions").mkdir()
    Path("profiles").mkdir()
    for model, shipped, profiles in cases:
        reference = "chothia" if model == "balanced" else "tien"  # balanced rejects any other scale
        case = {"model": model, "shipped": shipped, "profiles": profiles, "reference": reference}
        predictions = predict_case(case, Path("profiles")).filter(["asa", "p_exposed", "asa_low", "asa_high"])
        case["expected"] = {
            name: json.loads(predictions[name].to_json(orient="values")) for name in predictions
        }
        name = f"{'shipped' if shipped else 'trained'}-{model}{'-profiles' if profiles else ''}.json"
        (DATA_DIRECTORY / "predictions" / name).write_text(json.dumps(case) + "\n")


def write_interface():
    snapshot_path = DATA_DIRECTORY / "interface.json"
    snapshot_path.write_text('{"signatures": {}, "commands": {}, "columns": {}}')  # read by the next import
    from test_released_interface import (
        describe_command,
        describe_signature,
        get_python_columns,
        list_commands,
    )

    signatures = {name: describe_signature(attrgetter(name)(triasa)) for name in FUNCTIONS.split()}
    commands = {name: describe_command(command) for name, command in list_commands(get_command(app)).items()}
    predict_signature = describe_signature(predict)
    del signatures["Database.ingest"]["on_compile"]  # undocumented
    # These defaults are allowed to change.
    del predict_signature["model"]["default"], signatures["convert"]["reference"]["default"]
    for name, option in [("predict", "--model"), ("evaluate", "--model"), ("convert", "--reference")]:
        del commands[f"triasa {name}"][option]["default"]
    columns = {name: get_python_columns(name) for name in ("rsa", "predict", "convert")}
    snapshot = {
        "signatures": signatures,
        "predict": predict_signature,
        "commands": commands,
        "columns": columns,
    }
    snapshot_path.write_text(json.dumps(snapshot, indent=1) + "\n")


if __name__ == "__main__":
    INPUT_DIRECTORY.mkdir(parents=True)
    try:
        for subdirectory in ("release", "models", "predictions"):
            shutil.rmtree(DATA_DIRECTORY / subdirectory, ignore_errors=True)
        with contextlib.chdir(INPUT_DIRECTORY):
            write_database_and_release()
            write_models()
            write_interface()
            write_predictions()
    finally:
        shutil.rmtree(INPUT_DIRECTORY)
