"""Keep each generated module in the user's cache folder, where numba stores its machine code beside it."""

import hashlib
import sys
import tempfile
from dataclasses import dataclass
from functools import lru_cache
from importlib.resources import files
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType

import sympy as sp

from grnopt.engine.cache import cache_folder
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
    # numba notices changes to a function's own file only, so the name covers the vector type too.
    digest = hashlib.sha256(source.text.encode() + files(__package__).joinpath("lanes.py").read_bytes())
    name = f"grnopt_kernel_{digest.hexdigest()[:20]}"
    if name not in sys.modules:
        path = cache_folder() / f"{name}.py"
        if not path.exists():
            with tempfile.NamedTemporaryFile("w", encoding="utf-8", dir=path.parent, delete=False) as draft:
                draft.write(source.text)
            Path(draft.name).replace(path)
        spec = spec_from_file_location(name, path)
        assert spec and spec.loader
        sys.modules[name] = module_from_spec(spec)
        spec.loader.exec_module(sys.modules[name])
    return Kernel(sys.modules[name], source.features)
