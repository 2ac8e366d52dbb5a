from typing import get_args

import numpy as np
import pytest

from grnopt.datasets import simulate_unregulated
from grnopt.datasets.unregulated import Pattern


@pytest.mark.parametrize("pattern", get_args(Pattern))
def test_genes_move_together_far_more_than_noise_would(pattern):
    logs = np.log(simulate_unregulated(pattern, genes=11, seed=3).data.samples)
    assert np.abs(np.corrcoef(logs.T) - np.eye(11)).max() > 0.8


def test_the_last_dose_is_a_control():
    first, *_, last = simulate_unregulated("doses", noise=0).data.series
    assert np.ptp(last.levels, axis=0).max() == 0 < np.ptp(first.levels, axis=0).min()
