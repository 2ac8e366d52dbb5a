import pytest

from grnopt import InputError
from grnopt.data.names import require_known
from grnopt.readers.names import read_names


@pytest.mark.parametrize(
    "text",
    [
        "lexA\nNA\n",
        "\ufeffgene\r\nlexA \r\n\r\nNA\r\nlexA",
        "lexA, NA",
        "lexA NA\n",
        "# mine\nlexA\tLexA repressor\nNA\tneuraminidase\n",
        '"","x"\n"1","lexA"\n"2","NA"\n',
    ],
)
def test_names_are_read_from_a_file_as_people_write_it(text, saved):
    assert read_names(saved(text)) == read_names(str(saved(text))) == ("lexA", "NA")


def test_names_may_be_typed_or_listed():
    assert read_names("lexA, 7157,") == read_names(["lexA", 7157]) == ("lexA", "7157")
    assert len(read_names(",".join(f"G{n}" for n in range(1000)))) == 1000


def test_unknown_names_are_listed_with_near_matches_among_many_genes():
    genes = [f"ENSG{n:011}" for n in range(20_000)] + ["lexA"]
    with pytest.raises(InputError) as caught:
        require_known(["LEXA", "ENSG00000012345.7", "zzz", "lexA"], genes, "--genes")
    assert str(caught.value).startswith(
        '--genes: 3 names match no gene of the data: "LEXA" (did you mean "lexA"?), '
        '"ENSG00000012345.7" (did you mean "ENSG00000012345"?), "zzz".'
    )
