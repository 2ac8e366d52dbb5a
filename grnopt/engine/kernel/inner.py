"""Compile a helper only as far as the kernels that call it need.

numba optimises each function and makes its machine code, and then does both again in every caller. That is
most of the time that nested helpers take to compile. A helper that Python never calls can skip both.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import binding
from numba import njit
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler


def inner_function(function: Callable[..., Any], options: dict[str, Any]) -> Any:
    def refuse(*_: Any) -> None:
        raise TypeError(f"{function.__name__} is an inner function, which only compiled code can call.")

    options = options | {"no_cpython_wrapper": True, "pipeline_class": _Compiler}
    dispatcher: Any = njit(**options)(function)
    # With no machine code, a call from Python would crash.
    dispatcher._insert, dispatcher._compile_for_args = lambda *_: None, refuse
    return dispatcher


class _Compiler(Compiler):
    def compile_extra(self, func: Any) -> Any:
        self.state.library = _Unoptimised(self.state.targetctx.codegen(), func.__qualname__)
        return super().compile_extra(func)


class _Unoptimised(JITCodeLibrary):
    """LLVM code, to be linked into its callers."""

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalize_dynamic_globals()
        # numba goes on to set the variable that points to the function's Python environment.
        variables = [str(each) for each in self._final_module.global_variables if "NumbaEnv" in each.name]
        module = binding.parse_assembly(
            "\n".join([str(self._codegen._create_empty_module(self.name)), *variables])
        )
        self._codegen._add_module(module)
        self._finalized = True
