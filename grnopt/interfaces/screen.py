"""A screen says who regulates whom, before any model is fitted."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal, Protocol, TypeVar

import numpy as np
import pandas as pd

from grnopt.data.dataset import Dataset
from grnopt.data.inputs import Profile
from grnopt.interfaces.findings import Findings
from grnopt.interfaces.network import Network
from grnopt.interfaces.part import Part

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")


@dataclass(frozen=True)
class Drive:
    """How regulators and a stimulus reach a gene, in the user's time unit.

    With a `lag`, regulators act through a hidden protein, `lag * dp/dt = level - p`. It starts at the
    gene's first level in that `series`, or at the `shared` mean of those over all series. A `stimulus`
    adds to rates from its first time to its second, with a weight for each gene and series.
    """

    lag: float = 0.0
    protein_start: Literal["series", "shared"] = "series"
    stimulus: tuple[float, float] | None = None


@dataclass(frozen=True, eq=False)
class Knowledge:
    """What the user knows beside the data. Every name is a gene of the data set, except in `regulons`.

    `regulators` is every gene unless the user named some. `network` and `prior` are tables as
    `read_edges` gives them. `stimulus` is a window, "none", or None if the user did not say.

    `regulons` is the whole prior, with categorical names: its targets are any genes of the `genome`, and its
    regulators need not be measured. It can be large, so a task in another process does not get it.
    `listed` is whether the user named the regulators, and `findings` tell which names were skipped.
    """

    regulators: tuple[str, ...]
    network: pd.DataFrame | None = None
    prior: pd.DataFrame | None = None
    stimulus: tuple[float, float] | Literal["none"] | None = None
    regulons: pd.DataFrame | None = None
    listed: bool = False
    findings: Findings = field(default_factory=Findings)

    def __getstate__(self) -> dict[str, object]:
        return vars(self) | {"regulons": None, "findings": Findings()}


@dataclass(frozen=True, eq=False)
class Screening:
    """A screen's network, and whatever else it learned that a fit can use.

    `supported` holds the edges worth fitting; if None, each target's best three are taken. `starts`
    maps a model's name to starting values in `max`-scaled units, with columns target, regulator,
    series, parameter and value ("" where one does not apply). The `stimulus` weights that they leave
    out stay 0. `draws` holds plausible whole networks: draw, regulator, target,
    sign. `inputs[series][name]` are profiles that the screen estimated, which supported edges may read, and
    `activities` becomes the result's table of that name.
    """

    network: Network
    supported: Network | None = None
    drive: Drive | None = None
    starts: Mapping[str, pd.DataFrame] = field(default_factory=dict)
    draws: pd.DataFrame | None = None
    findings: Findings = field(default_factory=Findings)
    inputs: Mapping[str, Mapping[str, Profile]] = field(default_factory=dict)
    activities: pd.DataFrame | None = None


class ScreenContext(Protocol):
    """The services of a run that a screen may use."""

    @property
    def knowledge(self) -> Knowledge: ...

    @property
    def genome(self) -> Dataset:
        """The screen's data, and also the genes that were set aside because they do not respond."""

    def rng(self, *keys: str | int) -> np.random.Generator:
        """A generator that depends on the run's seed and these keys alone, such as a target's name."""

    def map(
        self,
        task: Callable[[Item], Outcome],
        items: Sequence[Item],
        label: str,
        *,
        threads: bool = False,
        hurried: Callable[[Item], Outcome] | None = None,
    ) -> list[Outcome]:
        """Run a pure task on each item, on all cores. `threads` suits tasks that release the GIL.

        Once the time limit has passed, `hurried` gives the remaining items quick, rough answers.
        """

    def screen(self, screen: str, data: Dataset | None = None, **options: Any) -> Screening:
        """Run another screen by name, on the run's data or on other `data`, and record its options.

        The user's options for that screen come before these.
        """

    def out_of_time(self) -> bool:
        """Whether the time limit has passed. Ask it before optional work: a yes marks the result."""


@dataclass(frozen=True)
class Screen(Part, ABC):
    kind: ClassVar[str] = "screen"
    #: Whether scores are probabilities, and not only ranks.
    probabilities: ClassVar[bool] = False

    @abstractmethod
    def run(self, data: Dataset, context: ScreenContext) -> Screening:
        """Score the edges. `data` holds values as given, with genes sorted and none of them constant."""

    def precompile(self) -> None:
        """Compile the kernels that `run` needs after its first. A first run calls this on an idle core."""
