"""Compile the kernels that follow the sampler, which another core can do while the sampler compiles."""

import numpy as np
from numba import typeof

from .likelihood import Basis, Target, add_residuals, whiten_rows
from .responses import _relax


def compile_later_kernels() -> None:
    single, double, whole = (np.ones((1, 1), kind) for kind in (np.float32, np.float64, np.int64))
    shared = (
        Basis(single[None], double, double, whole[0]),
        Target(single[0], double[0], double[0], 1.0, 1.0, 1.0),
    )
    for kernel, arguments in (
        (_relax, (single, single, single, whole[0] > 0, whole[0], single)),
        (add_residuals, (*shared, double, whole, single, single, single)),
        (whiten_rows, (*shared, double[0], 1.0, single, single)),
    ):
        kernel.compile(tuple(map(typeof, arguments)))
