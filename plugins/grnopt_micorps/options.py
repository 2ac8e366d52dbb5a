"""What the user of MICORPS may set."""

from dataclasses import dataclass

from grnopt import InputError, Part, option


@dataclass(frozen=True)
class MicorpsOptions(Part):
    name = "micorps"

    bins: int | None = option(
        None, "Bins for mutual information; else 1 + the samples' cube root.", ge=2, le=64
    )
    overlap: float = option(0.5, "The share of a typical gene's samples that a pair must have.", ge=0, le=1)
    p: float = option(0.05, "The largest P value at which a correlation passes.", gt=0, le=1)
    share: float = option(0.425, "The share of all pairs to aim for.", gt=0, le=1)
    per_gene: float = option(5.0, "The most pairs for each gene to aim for.", gt=0)
    point: int | None = option(
        None, "The point of the Pareto front to take; else the nearest to the aim.", ge=1
    )
    mi: float | None = option(None, "The least mutual information, in bits; else the point's.", ge=0)
    r: float | None = option(None, "The least size of Pearson's r; else the point's.", gt=0, le=1)
    mi_weight: float | None = option(None, "The weight of MI in the associativity; else 1 / its mean.", ge=0)
    r_weight: float | None = option(None, "The weight of |r| in the associativity; else 1 / its mean.", ge=0)
    promote: float = option(1.0, "Promote questionable pairs until there are this many for each gene.", ge=0)
    gain: float = option(0.3, "The least gain at which a frequency may give a direction.", ge=0)
    power: float = option(0.2, "The share of both genes' peak power that such a frequency needs.", ge=0, le=1)
    shift: float = option(5.0, "The phase, in degrees, within which neither gene leads.", ge=0, lt=90)
    segment: int | None = option(
        None, "Samples in a spectral segment; else the most that give three.", ge=4, le=10_000
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.mi_weight == self.r_weight == 0:
            raise InputError("With micorps.mi_weight and micorps.r_weight both 0, no pair scores. Raise one.")
        if None not in (self.mi, self.r, self.point):
            raise InputError("micorps.mi and micorps.r leave micorps.point nothing to choose. Leave it out.")
