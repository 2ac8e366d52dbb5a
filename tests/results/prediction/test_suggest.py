from dataclasses import replace

import pandas as pd
import pytest

import grnopt


def result(*edges, **run):
    network = grnopt.ranked(pd.DataFrame(edges, columns=["regulator", "target", "score"]))
    return grnopt.Result(tuple("abcdefgh"), network, run={"probabilities": True, **run})


SURE_HUB = [("a", target, 1.0) for target in "efgh"]
DOUBTFUL = [("b", "e", 0.5), ("b", "f", 0.5), ("c", "g", 0.11)]


def test_doubt_comes_before_connections_and_is_counted_in_bits():
    table = result(*SURE_HUB, *DOUBTFUL).suggest()
    assert table.gene.tolist() == ["b", "c"]
    assert table.bits.tolist() == pytest.approx([2, 0.5], abs=0.001)
    assert table.edges[0] == DOUBTFUL[:2]


def test_a_settled_network_needs_no_experiment():
    assert result(*SURE_HUB).suggest().empty


def test_a_knockout_in_the_data_is_not_offered_again():
    data = grnopt.datasets.simulate_hill(genes=4, series=1, times=8).data
    first = grnopt.infer(data, fit=False, jobs=1).suggest(1).gene[0]
    done = grnopt.SteadyState("done", data.samples[-1] * [gene != first for gene in data.genes], {first: 0.0})
    assert first not in set(grnopt.infer(replace(data, steady=(done,)), fit=False, jobs=1).suggest(4).gene)


def test_ranks_are_not_read_as_probabilities():
    with pytest.raises(grnopt.InputError, match="only ranks"):
        result(*DOUBTFUL, probabilities=False).suggest()
