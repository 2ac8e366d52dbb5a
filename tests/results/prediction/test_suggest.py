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


@pytest.mark.parametrize(("best", "hub", "noise"), [(0.4, 0.3, True), (0.6, 0.1, True), (0.9, 0.1, False)])
def test_a_ranking_that_the_data_does_not_bear_is_called_noise(best, hub, noise, recwarn):
    edges = [(a, b, hub if a == "h" else 0.1) for a in "abcdefgh" for b in "abcdefgh" if a != b]
    table = result(("a", "b", best), *edges[1:]).suggest()
    assert [str(each.message) for each in recwarn] == table.attrs["warnings"]
    assert ("only noise" in "".join(table.attrs["warnings"])) == noise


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


@pytest.mark.parametrize(("modelled", "expected"), [(2, ["b"]), (8, ["a", "b"])])
def test_in_a_genome_only_edges_into_responding_genes_count(modelled, expected):
    edges = [("a", target, 0.3) for target in "efgh"] + [("b", "c", 0.5), ("b", "d", 0.9)]
    responses = pd.DataFrame({"gene": list("cdabefgh"), "module": [1, 1, 0, 0, 0, 0, 0, 0]})
    found = replace(result(*edges, modelled=modelled, set_aside=[]), responses=responses)
    assert found.suggest().gene.tolist() == expected
