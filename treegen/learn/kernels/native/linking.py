"""From an object file to functions that Python can call."""

import ctypes
from collections.abc import Callable, Sequence
from typing import Any

import llvmlite.binding as llvm

from treegen.learn.kernels.native.signatures import packer

Native = Callable[[Sequence[Any]], None]

# ctypes releases the interpreter lock during the call.
_ENTRY = ctypes.CFUNCTYPE(None, ctypes.c_char_p, ctypes.c_char_p, ctypes.c_char_p)
# The machine code lives only as long as its engine.
_engines: list[Any] = []


def processor() -> tuple[str, str, str]:
    """The system, processor and features for which code is built."""
    features = llvm.get_host_cpu_features().flatten()
    return llvm.get_process_triple(), llvm.get_host_cpu_name(), features


def target_machine() -> Any:
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    triple, *details = processor()
    target = llvm.Target.from_triple(triple)
    return target.create_target_machine(*details, opt=3, jit=True)


def link(code: bytes, kernels: Sequence[Callable[..., None]]) -> list[Native]:
    engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), target_machine())
    engine.add_object_file(llvm.ObjectFileRef.from_data(code))
    engine.finalize_object()
    _engines.append(engine)

    def caller(kernel: Callable[..., None]) -> Native:
        pack = packer(kernel)
        entry = _ENTRY(engine.get_function_address(kernel.__name__))

        def call(arguments: Sequence[Any]) -> None:
            words = pack(arguments)
            entry(words, words, words)

        return call

    return list(map(caller, kernels))
