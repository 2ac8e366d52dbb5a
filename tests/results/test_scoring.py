import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import average_precision_score, roc_auc_score

import grnopt

GENES = list("abcdef")


@given(seed=st.integers(0, 10_000), within_gold=st.booleans())
def test_scores_equal_scikit_learns_with_ties_and_absent_pairs(seed, within_gold):
    rng = np.random.default_rng(seed)
    scores, true = rng.integers(0, 4, (6, 6)) / 3, (rng.random((6, 6)) < 0.2) & ~np.eye(6, dtype=bool)
    true[0, 1], true[2, 3], true[0, 3] = True, True, False
    network, gold = (grnopt.network_from_matrix(GENES, GENES, m * 1.0, m * 1.0) for m in (scores, true))
    pairs = ~np.eye(6, dtype=bool) & (np.outer(true.any(axis=1), true.any(axis=0)) | (not within_gold))
    found = grnopt.score(network, gold, GENES, within_gold=within_gold)
    assert found["aupr"] == pytest.approx(average_precision_score(true[pairs], scores[pairs]))
    assert found["auroc"] == pytest.approx(roc_auc_score(true[pairs], scores[pairs]))


def test_sign_accuracy_counts_only_true_edges_that_both_tables_sign():
    ones = np.ones((1, 5))
    network = grnopt.network_from_matrix(["a"], GENES[1:], ones, np.array([[1, 1, -1, 0, 1]]))
    gold = grnopt.network_from_matrix(["a"], GENES[1:], ones, np.array([[1, -1, -1, 1, 0]]))
    assert grnopt.score(network, gold, GENES)["sign_accuracy"] == pytest.approx(2 / 3)
