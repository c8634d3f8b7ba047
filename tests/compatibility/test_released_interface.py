"""The interface of triasa 0.1.0 is a subset of the current one: optional additions are allowed."""

import inspect
import json
import subprocess
import sys
from operator import attrgetter
from pathlib import Path

import pytest
from pandas.testing import assert_frame_equal
from typer.main import get_command

import triasa
from triasa.cli.app import app

DATA_DIRECTORY = Path(__file__).parent / "data"
SNAPSHOT = json.loads((DATA_DIRECTORY / "interface.json").read_text())
SEQUENCE = "MQIFVKTLTGKTITLEVEPS"


def describe_signature(function):
    descriptions = {}
    for index, parameter in enumerate(inspect.signature(function).parameters.values()):
        is_variadic = parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)
        has_default = parameter.default is not parameter.empty
        description = {"kind": parameter.kind.name, "required": not (has_default or is_variadic)}
        if parameter.kind is parameter.POSITIONAL_OR_KEYWORD:
            description["index"] = index
        if has_default and not callable(parameter.default):
            description["default"] = parameter.default
        descriptions[parameter.name] = description
    return json.loads(json.dumps(descriptions, default=str))


def describe_command(command):
    """Key each argument by its index and each option by its flags, since users never type their names."""
    descriptions = {}
    arguments = [parameter for parameter in command.params if parameter.param_type_name == "argument"]
    for parameter in command.params:
        description = {"required": parameter.required, "nargs": parameter.nargs}
        if not parameter.required:
            description["default"] = parameter.default
        if parameter.envvar:
            description["envvar"] = parameter.envvar
        if parameter in arguments:
            descriptions[f"argument {arguments.index(parameter)}"] = description
        else:
            description |= {"is_flag": parameter.is_flag, "multiple": parameter.multiple}
            descriptions |= dict.fromkeys([*parameter.opts, *parameter.secondary_opts], description)
    return json.loads(json.dumps(descriptions, default=str))


def list_commands(command, name="triasa"):
    commands = {name: command}
    for subcommand_name, subcommand in getattr(command, "commands", {}).items():
        commands |= list_commands(subcommand, f"{name} {subcommand_name}")
    return commands


def assert_compatible(actual, expected):
    assert expected.keys() - actual.keys() == set(), "released parameters are missing"
    for name, description in expected.items():
        for key, expected_value in description.items():
            if key != "required":
                assert actual[name].get(key, "<absent>") == expected_value, f"{name}: {key} changed"
    for name, description in actual.items():
        if description["required"]:
            assert expected.get(name, {}).get("required"), f"{name} became required"


@pytest.fixture(scope="module")
def commands():
    return list_commands(get_command(app))


@pytest.mark.parametrize("name", SNAPSHOT["signatures"])
def test_signature_is_compatible(name):
    assert_compatible(describe_signature(attrgetter(name)(triasa)), SNAPSHOT["signatures"][name])


def test_predict_accepts_released_parameters():
    """`triasa.predict` may forward `*args` and `**kwargs`, so its signature is tested through calls."""
    defaults = {name: item["default"] for name, item in SNAPSHOT["predict"].items() if "default" in item}
    progress_calls = []

    predictions = triasa.predict(
        sequences=SEQUENCE, model="lookup", progress=lambda *counts: progress_calls.append(counts), **defaults
    )

    assert_frame_equal(predictions, triasa.predict(SEQUENCE, "lookup"))
    assert progress_calls


@pytest.mark.parametrize("name", SNAPSHOT["commands"])
def test_command_is_compatible(commands, name):
    assert_compatible(describe_command(commands[name]), SNAPSHOT["commands"][name])


def test_documented_attributes_exist(tmp_path):
    reference = triasa.Reference("tien")
    summary = triasa.connect(tmp_path / "new.duckdb").ingest(DATA_DIRECTORY / "9new.dssp", jobs=1)

    assert issubclass(triasa.TriasaError, Exception)
    assert (reference.label, reference["QSG"]) == ("tien", 155.0)
    assert (summary.loaded, summary.failed) == (1, [])
    assert triasa.rsa(DATA_DIRECTORY / "9new.dssp", reference="tien").attrs["reference"] == "tien"


def get_python_columns(name):
    match name:
        case "rsa":
            return list(triasa.rsa(DATA_DIRECTORY / "9new.dssp", reference="tien"))
        case "predict":
            return list(triasa.predict(DATA_DIRECTORY / "sequence.fasta", model="lookup", reference="tien"))
        case "convert":
            return list(triasa.convert(DATA_DIRECTORY / "areas.csv", "rsa", reference="tien"))


def get_command_columns(name):
    arguments = {
        "rsa": ["9new.dssp"],
        "predict": ["sequence.fasta", "--model", "lookup"],
        "convert": ["areas.csv", "--to", "rsa"],
    }[name]
    command = [Path(sys.executable).with_name("triasa"), name, *arguments, "--reference", "tien"]
    result = subprocess.run(command, cwd=DATA_DIRECTORY, capture_output=True, text=True, timeout=120)
    assert result.returncode == 0, result.stderr
    return result.stdout.splitlines()[0].split("\t")


@pytest.mark.parametrize("get_columns", [get_python_columns, get_command_columns])
@pytest.mark.parametrize("name", SNAPSHOT["columns"])
def test_released_columns_come_first(name, get_columns):
    expected = SNAPSHOT["columns"][name]

    assert get_columns(name)[: len(expected)] == expected
