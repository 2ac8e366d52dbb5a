"""A recurrent neural network: dx/dt = top / (1 + exp(-bias - sum_j weight_j x_j)) - decay x."""

from grnopt import Model, Parameter, hookimpl

GRNOPT_INTERFACE = 1


class Sigmoid(Model):
    """Synthesis is a logistic function of a weighted sum of the regulators."""

    name = "sigmoid"
    gene_parameters = (
        Parameter("top", 1e-3, 10, log=True, guess=0.4),
        Parameter("bias", -15, 15),
        Parameter("decay", 1e-3, 10, log=True, guess=0.3),
    )
    edge_parameters = (Parameter("weight", -20, 20),)

    def influence(self, level, edge):
        return edge.weight * level

    def rate(self, level, sums, gene):
        from sympy import exp

        return gene.top / (1 + exp(-gene.bias - sums[0])) - gene.decay * level


@hookimpl
def grnopt_parts():
    return [Sigmoid]
