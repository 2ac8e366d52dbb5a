import numpy as np
import pandas as pd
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


@given(seed=st.integers(0, 10_000))
def test_only_the_allowed_regulators_pairs_count(seed):
    rng = np.random.default_rng(seed)
    scores, true = rng.random((2, 6)), rng.random((6, 6)) < 0.3
    true[0, 1], true[0, 2] = True, False
    network = grnopt.network_from_matrix(GENES[:2], GENES, scores, scores)
    gold = grnopt.network_from_matrix(GENES, GENES, true * 1.0, true * 1.0)[["regulator", "target"]]
    found = grnopt.Result(tuple(GENES), network, run={"settings": {"regulators": GENES[:2]}}).score(gold)
    pairs = ~np.eye(2, 6, dtype=bool)
    assert found["auroc"] == pytest.approx(roc_auc_score(true[:2][pairs], scores[pairs]))
    assert found["chance"] == pytest.approx(true[:2][pairs].mean())


def test_an_input_or_unmeasured_regulator_counts_where_the_gold_standard_names_it():
    edges = pd.DataFrame({"regulator": ["drug", "p53", "a"], "target": list("abb"), "score": [0.9, 0.8, 0.7]})
    result = grnopt.Result(tuple("abc"), grnopt.ranked(edges))
    gold = edges[["regulator", "target"]]
    assert [result.score(gold[2:])[name] for name in ("aupr", "chance")] == [1, 1 / 6]
    assert [result.score(gold)[name] for name in ("aupr", "chance")] == [1, 3 / 12]
    with pytest.raises(grnopt.InputError, match='did you mean "drug"'):
        result.score(gold.replace("drug", "drugs"))


def test_a_network_needs_no_signs_but_does_need_pairs_and_scores():
    network = pd.DataFrame({"regulator": ["a", "a"], "target": ["b", "c"], "score": [0.4, 0.9]})
    gold = pd.DataFrame({"regulator": ["a"], "target": ["b"], "sign": [1]})
    found = grnopt.score(network, gold, GENES)
    assert (found["aupr"], found["sign_accuracy"]) == (0.5, None)
    for column in network:
        with pytest.raises(grnopt.InputError, match=f'The network lacks "{column}"'):
            grnopt.score(network.drop(columns=column), gold, GENES)
    with pytest.raises(grnopt.InputError, match='The gold standard lacks "target"'):
        grnopt.score(network, gold.drop(columns="target"), GENES)
    with pytest.raises(grnopt.InputError, match='text under "score"'):
        grnopt.score(network.assign(score="high"), gold, GENES)
