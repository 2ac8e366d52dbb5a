"""Compiled integrators that advance a whole population at once, one individual in each SIMD lane."""
