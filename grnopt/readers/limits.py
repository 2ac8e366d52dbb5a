"""The largest input that is read."""

from grnopt.errors import InputError

MAX_BYTES = 2 * 10**9
MAX_GENES = 500_000
MAX_SAMPLES = 10_000
MAX_VALUES = 200_000_000


def require_bytes(name: str, size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(
            f"{name} is over the limit of {MAX_BYTES / 1e9:g} GB unpacked. "
            "Keep only the genes and samples that you need."
        )


def require_size(name: str, *, genes: int = 0, samples: int = 0, values: int = 0) -> None:
    for count, limit, what in (
        (genes, MAX_GENES, "genes"),
        (samples, MAX_SAMPLES, "samples"),
        (values or genes * samples, MAX_VALUES, "values"),
    ):
        if count > limit:
            raise InputError(
                f"{name} has {count:,} {what}, and the limit is {limit:,}. "
                "Keep only the genes and samples that you need."
            )
