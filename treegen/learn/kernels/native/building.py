"""Compiling a module's kernels into a cached object file that runs without Numba.

As a program, it takes the module's name, and writes the file to standard output too.
"""

import functools
import gc
import itertools
import sys
from collections.abc import Callable, Iterator
from importlib import import_module
from typing import Any

import llvmlite.binding as llvm
import numba
import numba.extending

from treegen.learn.kernels import jit
from treegen.learn.kernels.native import cache
from treegen.learn.kernels.native.linking import target_machine
from treegen.learn.kernels.native.signatures import layout_of, parts_of

# Division then needs no test for zero.
_OPTIONS = {"error_model": "numpy"}
# Kernels allocate nothing and raise nothing. So these replace the parts of Numba that
# count references, and that take the interpreter lock to report an exception.
_RUNTIME = """
define void @NRT_incref(ptr %owner) { ret void }
define void @NRT_decref(ptr %owner) { ret void }
define void @numba_gil_ensure(ptr %state) { unreachable }
"""


def build(module: str) -> bytes:
    import_module(module)
    for function in jit.SOURCES:
        _register(function)
    whole, entries = llvm.parse_assembly(_RUNTIME), jit.ENTRIES[module]
    for function in entries:
        entry = _c_function(function)
        part = llvm.parse_assembly(entry.inspect_llvm())
        part.get_function(entry.native_name).name = function.__name__
        whole.link_in(part)
    # As in link-time optimisation: what is private can be inlined, and then dropped.
    exported = {function.__name__ for function in entries}
    for value in (*whole.functions, *whole.global_variables):
        if not value.is_declaration and value.name not in exported:
            value.linkage = "internal"
    machine = target_machine()
    tuning = llvm.create_pipeline_tuning_options(3)
    # Most loops are short, and unrolled they run out of registers.
    tuning.loop_unrolling = False
    builder = llvm.create_pass_builder(machine, tuning)
    builder.getModulePassManager().run(whole, builder)
    # Loading a file with such a name in it would end the process.
    for needed in whole.functions:
        if needed.is_declaration and needed.name.startswith(("NRT_", "numba_")):
            raise TypeError(f"A kernel of {module} needs Numba's {needed.name}.")
    code: bytes = machine.emit_object(whole)
    cache.keep(module, code)
    return code


@functools.cache
def _register(function: Callable[..., Any]) -> None:
    numba.extending.overload(function, jit_options=_OPTIONS, strict=False)(
        lambda *arguments: jit.SOURCES[function]
    )


def _c_function(function: Callable[..., None]) -> Any:
    """It takes the words, seen as each of three types, and calls the kernel."""
    scope = {"carray": numba.carray}
    call = _unpacking(function, itertools.count(), scope)
    # Inlined, the kernel is not first compiled and linked by itself.
    scope[function.__name__] = numba.njit(jit.SOURCES[function], inline="always")
    exec(f"def entry(addresses, ints, floats): {call}", scope)
    words = (numba.types.voidptr, numba.int64, numba.float64)
    signature = numba.void(*map(numba.types.CPointer, words))
    return numba.cfunc(signature, **_OPTIONS)(scope["entry"])


def _unpacking(hint: Any, places: Iterator[int], scope: dict[str, Any]) -> str:
    """The expression for a value of this type. It adds the names it uses to `scope`."""
    if layout := layout_of(hint):
        address = f"addresses[{next(places)}]"
        shape = "".join(f"ints[{next(places)}]," for _ in range(layout.ndim))
        scope[f"as_{layout.dtype}"] = layout.dtype.type
        return f"carray({address}, ({shape}), as_{layout.dtype})"
    if parts := parts_of(hint):
        scope[hint.__name__] = hint
        fields = (_unpacking(part, places, scope) for part in parts)
        return f"{hint.__name__}({', '.join(fields)})"
    form = {int: "ints[{}]", bool: "ints[{}] != 0", float: "floats[{}]"}[hint]
    return form.format(next(places))


if __name__ == "__main__":
    gc.disable()
    # Numba would import SciPy to look for routines that no kernel calls.
    sys.modules["scipy"] = None  # type: ignore[assignment]
    sys.stdout.buffer.write(build(sys.argv[1]))
    gc.freeze()
