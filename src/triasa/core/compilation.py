"""The decorators for Numba kernels, and every use of Numba's private interfaces.

Kernels release the GIL and are cached on disk if a cache directory is writable.
tests/core/test_compilation.py checks each private interface that this module depends on.
"""

import hashlib
import inspect
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache, partial
from pathlib import Path
from typing import Any, overload

from numba import njit
from numba.core import event
from numba.core.caching import FunctionCache
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.extending import register_jitable

type Function = Callable[..., Any]


def kernel(function: Function | None = None, /, *, fastmath: bool = False, allocates: bool = False) -> Any:
    """Decorate a compiled function that Python calls, as `@kernel` or `@kernel(fastmath=True)`.

    `fastmath` lets LLVM reorder floating-point operations, so results depend on the processor.
    `allocates` enables reference counting, which a kernel needs to create arrays; it doubles compile time.
    """
    if function is None:
        return partial(kernel, fastmath=fastmath, allocates=allocates)
    dispatcher = njit(nogil=True, **_get_compiler_options(fastmath, allocates, _KernelCompiler))(function)
    # This hook scans every installed package for Numba extensions, which the kernels do not use.
    dispatcher._compilation_chain_init_hook = lambda: None
    with suppress(RuntimeError):  # no cache directory is writable, so each process compiles
        dispatcher._cache = _KernelCache(function, needs_runtime=allocates)
    return dispatcher


@overload
def kernel_helper[F: Function](function: F, /) -> F: ...
@overload
def kernel_helper[F: Function](*, fastmath: bool = False, allocates: bool = False) -> Callable[[F], F]: ...
def kernel_helper(
    function: Function | None = None, /, *, fastmath: bool = False, allocates: bool = False
) -> Any:
    """Decorate a function that is inlined into kernels. The options are those of `kernel`."""
    decorator = register_jitable(
        forceinline=True, **_get_compiler_options(fastmath, allocates, _HelperCompiler)
    )
    return decorator if function is None else decorator(function)


def _get_compiler_options(fastmath: bool, allocates: bool, compiler: type[Compiler]) -> dict[str, Any]:
    return {
        "error_model": "numpy",
        "no_cfunc_wrapper": True,
        "fastmath": fastmath,
        "_nrt": allocates,
        # Only Numba's own pipeline removes redundant reference counting.
        "pipeline_class": Compiler if allocates else compiler,
    }


class _KernelLibrary(JITCodeLibrary):
    """Runs LLVM's optimiser once. Numba runs it three times, to remove reference counting in between."""

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        pass_manager, pass_builder = self._codegen._module_pass_manager()
        pass_manager.run(self._final_module, pass_builder)


class _HelperLibrary(_KernelLibrary):
    """Keeps a helper as unoptimised LLVM IR for kernels to inline, and generates no machine code for it."""

    def _optimize_final_module(self) -> None:
        self._shared_module = self._final_module.clone()
        _set_linkage(self._shared_module, "linkonce_odr")
        _set_linkage(self._final_module, "available_externally")


def _set_linkage(module: Any, linkage: str) -> None:
    for function in module.functions:
        if not function.is_declaration and function.linkage.name not in ("internal", "private"):
            function.linkage = linkage


class _KernelCompiler(Compiler):
    """Numba's default pipeline, writing to a library of `library_class`."""

    library_class = _KernelLibrary

    def compile_extra(self, function: Function) -> Any:
        self.state.library = self.library_class(self.state.targetctx.codegen(), function.__qualname__)
        self.state.library.enable_object_caching()
        return super().compile_extra(function)


class _HelperCompiler(_KernelCompiler):
    library_class = _HelperLibrary


@cache
def _compute_source_digest(module_name: str) -> bytes:
    """A checksum of a module's source and of the triasa modules whose functions it imports, transitively."""
    module_names = [module_name]
    for name in module_names:  # the list grows during the iteration
        for value in vars(sys.modules[name]).values():
            origin = getattr(value, "__module__", None) or ""
            if origin.startswith("triasa.") and origin not in module_names:
                module_names.append(origin)
    return hashlib.sha256(b"".join(map(_compute_file_digest, sorted(module_names)))).digest()


@cache
def _compute_file_digest(module_name: str) -> bytes:
    return hashlib.sha256(Path(inspect.getfile(sys.modules[module_name])).read_bytes()).digest()


class _KernelCache(FunctionCache):
    def __init__(self, function: Function, needs_runtime: bool) -> None:
        super().__init__(function)
        self.needs_runtime = needs_runtime

    def _index_key(self, signature: Any, codegen: Any) -> Any:
        # Numba invalidates an entry when the kernel's own file changes, but not when a helper's does.
        return *super()._index_key(signature, codegen), _compute_source_digest(self._py_func.__module__)

    def load_overload(self, signature: Any, target_context: Any) -> Any:
        # The base method first imports the whole compiler and SciPy, and initialises the allocator.
        load = super().load_overload if self.needs_runtime else self._load_overload
        with suppress(OSError):
            return load(signature, target_context)

    def save_overload(self, signature: Any, data: Any) -> None:
        with suppress(OSError):  # for example a full disk: the next process compiles again
            super().save_overload(signature, data)


class _CompileListener(event.Listener):
    def __init__(self, callback: Callable[[], None] | None) -> None:
        self.callback = callback

    def on_start(self, _: event.Event) -> None:
        callback, self.callback = self.callback, None
        if callback:
            callback()

    def on_end(self, _: event.Event) -> None:
        pass


@contextmanager
def notify_on_compile(on_compile: Callable[[], None] | None) -> Iterator[None]:
    """Call `on_compile` once, before the first kernel that is not in the cache is compiled."""
    with event.install_listener("numba:compile", _CompileListener(on_compile)):
        yield


def get_array_pointer(context: Any, builder: Any, array_type: Any, array: Any) -> Any:
    """In an intrinsic, the LLVM pointer to the first item of `array`."""
    return context.make_array(array_type)(context, builder, array).data


def has_cpu_feature(context: Any, feature: str) -> bool:
    """In an intrinsic, whether the target processor has an LLVM feature such as "avx512f"."""
    _triple, _cpu_name, features = context.codegen().magic_tuple()
    return f"+{feature}" in features.split(",")
