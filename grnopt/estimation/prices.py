"""What an edge must gain to be kept."""

import numpy as np


def edge_price(
    samples: np.ndarray | float, odds: np.ndarray | float = 1.0, parameters: int = 1
) -> np.ndarray:
    """The fall in -2 log likelihood that pays for an edge with so many `parameters` and these prior `odds`.

        price = parameters * log(samples) - 2 log(odds)

    With odds of one to the number of candidates, this is the extended Bayesian information criterion
    (Chen and Chen 2008, Biometrika 95:759).
    """
    return parameters * np.log(np.maximum(samples, 1)) - 2 * np.log(odds)
