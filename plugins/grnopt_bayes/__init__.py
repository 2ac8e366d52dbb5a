"""The default screen: Bayesian averaging over the regulator sets of a Hill ODE."""

from grnopt import hookimpl

from .method import BayesMethod
from .screen import Bayes

GRNOPT_INTERFACE = 1


@hookimpl
def grnopt_parts() -> list[type]:
    return [Bayes, BayesMethod]
