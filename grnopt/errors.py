"""The errors that grnopt raises on purpose. Each says what, where, and what to do."""

from collections.abc import Iterable
from difflib import get_close_matches


class GrnoptError(Exception):
    """The root of all of them."""


class InputError(GrnoptError, ValueError):
    """Bad data or options. The command line exits with status 2."""


class PluginError(GrnoptError):
    """A plugin breaks its interface."""


class DivergenceError(GrnoptError):
    """A model could not be integrated to the last time asked for."""

    def __init__(self, gene: str, series: str, time: float) -> None:
        super().__init__(gene, series, time)
        self.gene, self.series, self.time = gene, series, time

    def __str__(self) -> str:
        return f'The model diverges in gene "{self.gene}" at time {self.time:.4g} of series "{self.series}".'


def nearest(name: str, known: Iterable[str]) -> str | None:
    """The known name that `name` most likely meant, whatever its letter case."""
    folded = {candidate.casefold(): candidate for candidate in known}
    matches = get_close_matches(name.casefold(), folded, n=1)
    return folded[matches[0]] if matches else None
