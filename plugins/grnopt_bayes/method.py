"""The default method."""

from dataclasses import dataclass

from grnopt import Recipe


@dataclass(frozen=True)
class BayesMethod(Recipe):
    """Hill kinetics, fitted to the edges that the bayes screen supports, from what it learned."""

    name = "bayes"
    screen = "bayes"
    model = "hill"
