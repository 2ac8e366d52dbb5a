import pandas as pd

from grnopt import read

PROBES = "probe,Gene Symbol,0,10,30\np1,lexA,1.5,2,4\np2,recA,1,2,3\np3,recA,2,3,4\np4,---,1,1,2\n"


def test_a_tables_own_symbols_are_kept_and_either_name_is_taken(saved):
    path = saved(PROBES)
    assert read(path).symbols == {"p1": "lexA", "p2": "recA", "p3": "recA"}
    data = read(path, genes="recA,p1", mutants="course:recA")
    assert (data.genes, data.series[0].perturbation) == (("p2", "p3", "p1"), {"p2": 0, "p3": 0})
    assert data.unselected.genes == ("p1", "p2", "p3", "p4")


def test_symbols_name_the_genes_where_they_tell_them_apart(saved):
    path = saved("gene_id,gene_name,0,10,30\nb1,lexA,1.5,2,4\nb2,recA,1,2,3\n")
    assert read(path, mutants="course:b2").series[0].perturbation == {"recA": 0}
    assert read(path, columns="gene=gene_id").genes == ("b1", "b2")
    assert read(saved("gene,symbol,0,1,3\nb1,lexA,1.5,2,4\n")).symbols == {"b1": "lexA"}
    assert read(saved(PROBES), duplicates="mean").genes == ("lexA", "recA", "p4")


def test_a_file_gives_symbols_with_or_without_versions(saved, refusal):
    path = saved("gene,0,10,30\nENSG1.7,1.5,2,4\nENSG2.1,1,2,3\n")
    table = pd.DataFrame({"biotype": "coding", "symbol": ["TP53", "MDM2"], "id": ["ENSG1", "ENSG9"]})
    for symbols in (table, saved("ENSG1.7\tTP53\n", "map.tsv"), saved("ENSG1.9\tTP53\n", "later.tsv")):
        data = read(path, symbols=symbols, genes="TP53")
        assert (data.genes, data.symbols) == (("ENSG1.7",), {"ENSG1.7": "TP53"})
    assert "needs a column of the data's identifiers" in refusal(path, symbols=saved("a,b\n", "map.csv"))
