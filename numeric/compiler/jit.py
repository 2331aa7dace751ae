"""LLVM IR text to machine code in this process."""

import ctypes
import os
import threading
import weakref
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

import llvmlite.binding as llvm

# Held while compiling, and while filling the caches that compiling uses.
COMPILING = threading.RLock()
if hasattr(os, "register_at_fork"):  # a child must not inherit it from a thread that it lacks
    os.register_at_fork(
        before=COMPILING.acquire,
        after_in_parent=COMPILING.release,
        after_in_child=COMPILING.release,
    )


@dataclass(frozen=True)
class Target:
    """A processor, in LLVM's terms."""

    triple: str
    cpu: str
    features: str = ""

    @cached_property
    def has_fma(self) -> bool:
        """Whether a product and a sum take one rounding."""
        return self.triple.startswith(("aarch64", "arm64")) or "+fma" in self.features.split(",")

    @cached_property
    def has_avx512(self) -> bool:
        """Whether eight doubles fit a register."""
        return "+avx512f" in self.features.split(",")

    def machine(self, effort: int = 2) -> llvm.TargetMachine:
        """A code generator; `effort` is LLVM's optimisation level."""
        llvm.initialize_all_targets()
        llvm.initialize_all_asmprinters()
        return llvm.Target.from_triple(self.triple).create_target_machine(
            self.cpu, self.features, opt=effort, codemodel="jitdefault", jit=True
        )


@cache
def host() -> Target:
    """The processor that we are running on. DERIVE_NO_AVX512=1 makes it one with AVX2 at most."""
    flags = llvm.get_host_cpu_features()
    if os.environ.get("DERIVE_NO_AVX512", "0") not in ("", "0"):
        flags.update(
            {name: False for name in flags if name.startswith(("avx512", "avx10", "evex"))}
        )
    features = flags.flatten()
    return Target(llvm.get_process_triple(), llvm.get_host_cpu_name(), features)


def parse(text: str, machine: llvm.TargetMachine, context: Any = None) -> llvm.ModuleRef:
    """A verified module, with its local variables in registers."""
    module = llvm.parse_assembly(text, context)
    module.triple, module.data_layout = machine.triple, str(machine.target_data)
    module.verify()
    with llvm.create_new_module_pass_manager() as passes:
        passes.add_sroa_pass()
        passes.add_dead_code_elimination_pass()
        tuning = llvm.create_pipeline_tuning_options(0)
        passes.run(module, llvm.create_pass_builder(machine, tuning))
    return module


class Library:
    """The compiled functions of some IR. Their code lives as long as this object."""

    def __init__(self, text: str, target: Target | None = None, effort: int = 2) -> None:
        self._addresses: dict[str, int] = {}
        with COMPILING:
            machine = (target or host()).machine(effort)
            context = llvm.create_context()
            self._engine = llvm.create_mcjit_compiler(parse(text, machine, context), machine)
            self._engine.finalize_object()
        weakref.finalize(self, _close, self._engine, context).atexit = False

    def address(self, name: str) -> int:
        """Where a function's code starts."""
        if name not in self._addresses:
            self._addresses[name] = self._engine.get_function_address(name)
        return self._addresses[name]

    def function(self, name: str, result: Any, *parameters: Any) -> Any:
        """A ctypes callable with these ctypes types. It releases the GIL."""
        function: Any = ctypes.CFUNCTYPE(result, *parameters)(self.address(name))
        function.library = self
        return function


def _close(engine: llvm.ExecutionEngine, context: llvm.ContextRef) -> None:
    """The order matters, and the garbage collector would not keep to it."""
    engine.close()
    context.close()
