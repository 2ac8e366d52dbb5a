import pytest

from grnopt import InputError, read


@pytest.fixture
def saved(tmp_path):
    def save(content, name="course.csv"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return save


@pytest.fixture
def refusal():
    def message(*sources, **options):
        with pytest.raises(InputError) as caught:
            read(*sources, **options)
        return str(caught.value)

    return message


@pytest.fixture(scope="session")
def contents():
    """A data set as {gene: {time: values}} for each series."""

    def of(data):
        found = {}
        for row in data.tidy().itertuples():
            found.setdefault(row.series, {}).setdefault(row.gene, {}).setdefault(row.time, []).append(
                row.value
            )
        return found

    return of
