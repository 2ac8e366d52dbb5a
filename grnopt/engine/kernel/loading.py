"""Turn a rate law's generated source into a module. Each form is compiled when it is first called."""

import hashlib
import sys
from dataclasses import dataclass
from functools import lru_cache
from types import ModuleType

import sympy as sp

from grnopt.engine.kernel.source import kernel_source
from grnopt.engine.law import RateLaw


@dataclass(frozen=True)
class Kernel:
    """A module with a function for each form, and the features that they expect of each input."""

    module: ModuleType
    features: tuple[sp.Expr, ...]


@lru_cache(maxsize=64)
def kernel(law: RateLaw) -> Kernel:
    source = kernel_source(law)
    name = f"grnopt_kernel_{hashlib.sha256(source.text.encode()).hexdigest()[:20]}"
    if name not in sys.modules:
        module = ModuleType(name)
        exec(compile(source.text, name, "exec"), vars(module))
        # numba finds a kept function's module by its name.
        sys.modules[name] = module
    return Kernel(sys.modules[name], source.features)
