import pandas as pd
import pytest

from grnopt import InputError, read_edges

UNSIGNED = [["A", "B", 0, 1, ""], ["NA", "A", 0, 1, ""]]
SIGNED = [["A", "B", 1, 1, ""], ["NA", "A", -1, 1, ""]]


@pytest.mark.parametrize(
    ("text", "edges"),
    [
        ("A\tB\nNA\tA\n", UNSIGNED),
        ("# known edges\nA B\nNA A\nA B\n", UNSIGNED),
        ("Known edges\n\nTarget;TF\nB;A\nA;NA\n", UNSIGNED),
        ("regulator,target,type\nA,B,direct\nNA,A,indirect\n", UNSIGNED),
        ("A\tB\t+\nNA\tA\t-\n", SIGNED),
        ("A,B,1\nNA,A,-1\n", SIGNED),
        ("Gene1,Gene2,Type\nA,B,+\nNA,A,-\n", SIGNED),
        ("who,whom,how\nA,B,+\nNA,A,-\n", SIGNED),
        ("A\tB\tActivation\t123;45\nNA\tA\tRepression\t678\n", SIGNED),
        ("A activates B\nNA represses A\n", SIGNED),
        ("Gene1,Gene2\nGene2,Gene3\n", [["Gene1", "Gene2", 0, 1, ""], ["Gene2", "Gene3", 0, 1, ""]]),
        ("1,2,1\n2,1,0\n", [["1", "2", 0, 1, ""], ["2", "1", 0, 0, ""]]),
        ("A,A,+\nA,A,-\n", [["A", "A", 0, 1, ""]]),
        (
            "regulator\ttarget\tscore\tsign\n'-A\tB\t0.75\t-1\nB\tA\t0.5\t0\n",
            [["-A", "B", -1, 0.75, ""], ["B", "A", 0, 0.5, ""]],
        ),
        ("source,target,weight\nA,B,4\nB,A,-2\n", [["A", "B", 1, 1, ""], ["B", "A", -1, 0.5, ""]]),
        (
            "regulator,target,probability,rule\nA,B,0.5,\nB,A,,Required\nA,C,,forbidden\n",
            [["A", "B", 0, 0.5, ""], ["B", "A", 0, 1, "required"], ["A", "C", 0, 0, "forbidden"]],
        ),
        ("A,B,0.5\nB,A,required\n", [["A", "B", 0, 0.5, ""], ["B", "A", 0, 1, "required"]]),
        ("regulator,target,sign\n", []),
    ],
)
def test_edge_lists_are_read_as_people_write_them(text, edges, saved):
    table = read_edges(saved(text))
    assert list(table) == ["regulator", "target", "sign", "probability", "rule"]
    assert table.to_numpy().tolist() == edges
    assert read_edges(table).to_numpy().tolist() == edges


def test_a_data_frame_needs_no_header():
    assert (
        read_edges(pd.DataFrame([["A", "B", 1], ["NA", "A", -1]], index=[7, 3])).to_numpy().tolist() == SIGNED
    )


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("A\nB\n", "not a list of edges"),
        ("A,B,+\nB,,-\n", "row 2 has no target"),
        ("A,B,+\nB,C,-\nB,A,maybe\nC,A,+\n", 'row 3, column 3: "maybe" is not a sign'),
        ("regulator,target,probability\nA,B,80\n", "between 0 and 1, not 80"),
        ("A,B,1\nA,B,0\n", "both as present and as absent"),
        (",A,B,C\nA,0,1,0\nB,0,0,1\nC,1,0,0\n", "is a matrix"),
    ],
)
def test_a_bad_edge_list_is_named_with_its_place(text, cause, saved):
    with pytest.raises(InputError, match=cause):
        read_edges(saved(text))


@pytest.mark.parametrize(
    "text",
    [
        "regulator,sign\nA,+\nB,-\n",
        "regulator,weight,pvalue\nA,0.5,0.01\nB,0.2,0.3\n",
        "A,0.5\nB,0.7\n",
        "regulator,sign,probability\nA,+,0.5\nB,-,0.2\n",
    ],
)
def test_a_list_with_no_targets_is_refused(text, saved):
    with pytest.raises(InputError, match="only one end"):
        read_edges(saved(text))


def test_the_totals_of_a_matrix_are_no_genes(saved):
    edges = read_edges(saved("regulator,C,D,Total\nA,1,0,1\nB,1,1,2\nTotal,2,1,3\n"))
    assert edges.to_numpy().tolist() == [[*pair, 0, 1, ""] for pair in ("AC", "BC", "BD")]


@pytest.mark.parametrize(
    ("columns", "expected"),
    [
        ({"confidence": ["A", "B", "E"], "mor": [1, -1, 1]}, [1, 0.5, 0.2]),
        ({"dorothea_level": ["A;D", "", "D"]}, [1, 1, 0.25]),
        ({"confidence": ["A", "B", "D"], "weight": [1, -0.5, 0.25]}, [1, 0.5, 0.25]),
        ({"confidence": ["C", "S", "W"]}, [1, 1, 1]),
        ({"confidence": ["C", "C", "C"]}, [1, 1, 1]),
    ],
)
def test_grades_of_confidence_weigh_edges_once(columns, expected):
    edges = read_edges(pd.DataFrame({"tf": "MYC", "target": ["x", "y", "z"], **columns}))
    assert edges.probability.tolist() == expected
    assert edges.sign.tolist() == ([1, -1, 1] if len(columns) > 1 else [0, 0, 0])
