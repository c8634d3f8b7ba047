"""Kernel compilation and caching, and the private Numba interfaces that they depend on."""

import inspect
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numba
import numpy as np
import pytest
from numba.core import event
from numba.core.caching import FunctionCache
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.core.cpu import CPUTargetOptions
from numba.core.registry import cpu_target

import triasa
from support.structures import HELIX, build_peptide
from triasa.core.compilation import kernel, kernel_helper, notify_on_compile

PACKAGE_DIRECTORY = Path(triasa.__file__).parent


@pytest.mark.parametrize(
    ("owner", "name", "parameters"),
    [
        (FunctionCache, "_index_key", ["sig", "codegen"]),
        (FunctionCache, "_load_overload", ["sig", "target_context"]),
        (FunctionCache, "load_overload", ["sig", "target_context"]),
        (FunctionCache, "save_overload", ["sig", "data"]),
        (JITCodeLibrary, "__init__", ["codegen", "name"]),
        (JITCodeLibrary, "_optimize_functions", ["ll_module"]),
        (JITCodeLibrary, "_optimize_final_module", []),
        (JITCodeLibrary, "enable_object_caching", []),
        (Compiler, "compile_extra", ["func"]),
        (type(cpu_target.target_context.codegen()), "_module_pass_manager", ["kwargs"]),
        (type(cpu_target.target_context.codegen()), "magic_tuple", []),
        (type(cpu_target.target_context), "make_array", ["typ"]),
    ],
)
def test_private_numba_method_is_unchanged(owner, name, parameters):
    message = f"Numba {numba.__version__} changed {owner.__name__}.{name}; update core/compilation.py"
    assert hasattr(owner, name), message
    assert list(inspect.signature(getattr(owner, name)).parameters)[1:] == parameters, message


def test_private_numba_attributes_are_unchanged():
    codegen = cpu_target.target_context.codegen()
    for owner, names in [
        (numba.njit(lambda: None), ["_cache", "_compilation_chain_init_hook"]),
        (FunctionCache(add_one.py_func), ["_py_func"]),
        (JITCodeLibrary(codegen, "library"), ["_codegen", "_final_module", "_shared_module"]),
        (codegen, ["_data_layout"]),
        (CPUTargetOptions, ["_nrt", "no_cfunc_wrapper", "forceinline"]),
    ]:
        for name in names:
            assert hasattr(owner, name), (
                f"Numba {numba.__version__} removed {name} from {owner!r}; update core/compilation.py"
            )
    assert "numba:compile" in event._builtin_kinds


def test_only_the_compilation_module_imports_numba_internals():
    importers = [path for path in PACKAGE_DIRECTORY.rglob("*.py") if "numba.core" in path.read_text()]
    assert importers == [PACKAGE_DIRECTORY / "core" / "compilation.py"]


@kernel
def add_one(value):
    return value + 1


@kernel_helper(fastmath=True)
def subtract_itself(value):
    return value - value


def test_kernel_options_enable_fastmath_and_allocation(tmp_path, monkeypatch):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))

    @kernel(fastmath=True, allocates=True)
    def create_array(value):
        return np.full(2, subtract_itself(value))

    compilations = []
    with notify_on_compile(lambda: compilations.append("compiling")):
        # Only fastmath simplifies inf - inf to 0.
        assert create_array(np.inf).tolist() == [0, 0]
    assert compilations == ["compiling"]


HELPER_SOURCE = """
from triasa.core.compilation import kernel_helper

@kernel_helper
def get_factor():
    return {factor}
"""
INTERMEDIATE_SOURCE = """
from triasa.core.compilation import kernel_helper
from triasa.helper import get_factor

@kernel_helper
def scale(value):
    return get_factor() * value
"""
KERNEL_SOURCE = """
from triasa.core.compilation import kernel, notify_on_compile
from triasa.intermediate import scale

@kernel
def compute(value):
    return scale(value)

def main():
    with notify_on_compile(lambda: print("compiling")):
        print(compute(5))
"""


@pytest.fixture
def run_in_read_only_install(tmp_path):
    """Run Python code with a copy of the kernel modules whose directories cannot hold a cache."""
    package = tmp_path / "triasa"
    for name in "core", "geometry":
        shutil.copytree(
            PACKAGE_DIRECTORY / name, package / name, ignore=shutil.ignore_patterns("__pycache__")
        )
    (package / "__init__.py").touch()
    (package / "helper.py").write_text(HELPER_SOURCE.format(factor=2))
    (package / "intermediate.py").write_text(INTERMEDIATE_SOURCE)
    (package / "example.py").write_text(KERNEL_SOURCE)
    for init in package.rglob("__init__.py"):
        (init.parent / "__pycache__").touch()  # unlike permissions, a file of this name blocks root too

    def run_python(code, home, **variables):
        environment = {key: value for key, value in os.environ.items() if not key.startswith("NUMBA")}
        environment |= {"HOME": str(home), "XDG_CACHE_HOME": str(home), **variables}
        process = subprocess.run(
            [sys.executable, "-c", code], cwd=tmp_path, env=environment, capture_output=True, text=True
        )
        assert process.stderr == ""
        return process.stdout.splitlines()

    return run_python


def test_read_only_install_compiles_once_and_again_when_a_helper_changes(run_in_read_only_install, tmp_path):
    code, home = "from triasa.example import main; main()", tmp_path / "home"
    assert run_in_read_only_install(code, home) == ["compiling", "10"]
    assert run_in_read_only_install(code, home) == ["10"]
    (tmp_path / "triasa" / "helper.py").write_text(HELPER_SOURCE.format(factor=3))
    assert run_in_read_only_install(code, home) == ["compiling", "15"]


GEOMETRY_SCRIPT = """
import numpy as np
from triasa.geometry.area import compute_areas_by_group
from triasa.geometry.secondary_structure import assign_secondary_structure

backbone = np.array({backbone}, np.float32)
coordinates = backbone.reshape(-1, 3)
groups = np.arange(len(coordinates), dtype=np.int32) // 30
results = compute_areas_by_group(coordinates, np.full(len(groups), 1.8, np.float32), groups)
results += assign_secondary_structure(backbone, np.arange(20) > 0, np.zeros(20, bool))[:1]
print([result.tolist() for result in results])
"""


def build_geometry_script():
    backbone = np.reshape([atom.xyz for atom in build_peptide("G" * 20, angles=HELIX)], (20, 4, 3))
    return GEOMETRY_SCRIPT.format(backbone=backbone.tolist())


def test_generic_processor_without_a_cache_gives_identical_results(
    run_in_read_only_install, tmp_path, capsys
):
    code = build_geometry_script()
    exec(code, {})
    unwritable_home = tmp_path / "triasa" / "__pycache__"
    actual = run_in_read_only_install(code, unwritable_home, NUMBA_CPU_NAME="generic")
    assert actual == capsys.readouterr().out.splitlines()


CONCURRENT_SCRIPT = """
import gc, os, subprocess
from triasa.example import compute
from triasa.geometry.precompilation import compile_concurrently

os.process_cpu_count = lambda: 2
processes = []

class RecordedProcess(subprocess.Popen):
    def __init__(self, *arguments, **options):
        super().__init__(*arguments, **options)
        processes.append(self)

subprocess.Popen = RecordedProcess
with compile_concurrently(lambda: print("compiling")):
    compute(1)
    print([process.wait() for process in processes])
    processes.clear()
with compile_concurrently(lambda: print("compiling again")):
    exec({geometry_script!r})
print(len(processes), gc.isenabled())
"""


def test_child_process_caches_every_geometry_kernel(run_in_read_only_install, tmp_path):
    code = CONCURRENT_SCRIPT.format(geometry_script=build_geometry_script())
    *messages, _, final_state = run_in_read_only_install(code, tmp_path / "home")
    assert messages == ["compiling", "[0]"]
    assert final_state == "0 True"
