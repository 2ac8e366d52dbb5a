"""What screens and methods hand back."""

from collections.abc import Sequence

from grnopt.interfaces.network import COLUMNS, Network
from grnopt.run.conformance import require_network
from grnopt.testing.demands import require


def require_signed(network: Network, genes: Sequence[str], probabilities: bool = False) -> None:
    """What a run demands of a network, and what it would otherwise repair."""
    require_network(network, "this part", probabilities)
    require(set(COLUMNS) <= set(network), f"A network needs the columns {', '.join(COLUMNS)}.")
    require({*network.regulator, *network.target} <= set(genes), "Its network names unknown genes.")
    require(network.sign.isin([-1, 0, 1]).all(), "A sign must be 1, -1, or 0 for unknown.")
