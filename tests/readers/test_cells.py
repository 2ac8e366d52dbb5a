import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from grnopt import read
from grnopt.readers.limits import LIMITS

anndata = pytest.importorskip("anndata")
RANDOM = np.random.default_rng(0)
OBS = pd.DataFrame(
    [(arm, time, f"{arm}{time}{copy}") for arm in ("ctrl", "LPS") for time in (0, 2, 6) for copy in "xy"],
    columns=["condition", "time", "sample"],
).sample(900, replace=True, random_state=0)
OBS.index = [f"AAC{cell}-{cell % 5}h" for cell in range(len(OBS))]
OBS = OBS.assign(
    cell_type=RANDOM.choice(["B", "T"], 900), leiden=RANDOM.integers(0, 4, 900), n_genes=range(900)
)
COUNTS = pd.DataFrame(
    RANDOM.poisson(np.outer(1 + OBS["time"] / 3, [0.2, 0.5, 1])), OBS.index, ["a", "b", "c"]
)
SUMS = COUNTS.groupby(OBS["sample"]).sum()


def cells(matrix=sparse.csr_matrix, obs=OBS):
    return anndata.AnnData(
        matrix(COUNTS.to_numpy(np.float32)), obs.copy(), pd.DataFrame(index=COUNTS.columns)
    )


def assert_sums_by_sample(data):
    assert sorted(part.name for part in data.series) == ["LPS", "ctrl"]
    for part in data.series:
        assert (part.times.tolist(), part.replicates.shape) == ([0, 2, 6], (2, 3, 3))
        labels = part.labels.ravel()
        np.testing.assert_allclose((part.replicates * part.depths[..., None]).reshape(6, 3), SUMS.loc[labels])
        assert part.cells.ravel().tolist() == OBS["sample"].value_counts()[labels].tolist()
    assert "900 single cells" in data.notes[0]
    assert data.linear().scale == "linear"


@pytest.mark.parametrize("matrix", [sparse.csr_matrix, sparse.csc_matrix, np.array])
def test_cells_are_summed_by_sample_wherever_they_are_kept(matrix, tmp_path, monkeypatch):
    monkeypatch.setattr("grnopt.readers.cells._CHUNK", 500)
    data = cells(matrix)
    data.write_h5ad(tmp_path / "cells.h5ad")
    for source in (data, tmp_path / "cells.h5ad", anndata.read_h5ad(tmp_path / "cells.h5ad", backed="r")):
        assert_sums_by_sample(read(source))
    assert (sparse.csr_matrix(data.X).toarray() == COUNTS).all(axis=None)


def test_a_table_of_cells_is_summed_by_its_sheet_and_never_by_its_labels(refusal):
    for table in (COUNTS, COUNTS.T):
        assert_sums_by_sample(read(table, samples=OBS.rename_axis("barcode")))
        assert "labels are no times" in refusal(table)


@pytest.mark.parametrize("base", [None, 2])
def test_scanpys_logarithm_is_undone_before_the_mean(base):
    data = cells()
    data.layers["counts"] = data.X.copy()
    data.X.data = np.log1p(data.X.data) / np.log(base or np.e)
    data.uns["log1p"] = {"base": base}
    part = read(data).linear().series[0]
    np.testing.assert_allclose((part.replicates * part.cells[..., None])[0], SUMS.loc[part.labels[0]], 1e-5)
    assert_sums_by_sample(read(data, layer="counts"))


def test_scaled_values_give_way_to_counts_or_ask_for_a_layer(refusal):
    data = cells(np.array)
    data.raw = data.copy()
    data.X, data.uns["log1p"] = data.X - 0.7, {}
    assert 'Choose with --layer from "raw"' in refusal(data)
    assert_sums_by_sample(read(data, layer="raw"))
    data.layers["counts"] = data.raw.X
    assert_sums_by_sample(read(data))


def test_a_cell_type_can_be_the_series():
    assert sorted(part.name for part in read(cells(), columns="series=cell_type").series) == ["B", "T"]


def test_the_option_overrides_what_observations_are():
    obs = OBS[["time"]].rename(index=lambda label: label[:-3])
    assert read(cells(obs=obs), observations="samples").series[0].cells is None
    few = cells(obs=obs)[:30]
    assert read(few).series[0].cells is None
    assert read(few, observations="cells").series[0].cells.sum() == 30


def test_many_replicates_of_bulk_are_no_cells():
    table = pd.DataFrame({"time": np.repeat([0, 1, 3], 40), "lexA": RANDOM.lognormal(3, 1, 120)})
    assert read(table).series[0].replicates.shape == (40, 3, 1)
    labels = [f"drug{arm}_{time}h_rep{copy}" for arm in range(9) for time in (0, 1, 3) for copy in (1, 2, 3)]
    sheet = pd.DataFrame({"sample": labels, "time": [int(label[6]) for label in labels]})
    sparse_bulk = pd.DataFrame(RANDOM.poisson(0.5, (5, 81)), list("vwxyz"), labels)
    for options in ({}, {"samples": sheet}):
        assert [part.cells for part in read(sparse_bulk, **options).series] == [None] * 9


def test_the_limit_on_samples_applies_after_summing(monkeypatch):
    monkeypatch.setitem(LIMITS, "samples", 100)
    assert_sums_by_sample(read(cells()))


def test_pseudotime_bins_each_branch(refusal):
    time, left = RANDOM.random(600), np.arange(600) % 2 == 0
    table = pd.DataFrame({"cell": [f"c{at}" for at in range(600)], "a": np.where(left, 1 + time, 2 - time)})
    wide = pd.DataFrame({"cell": table["cell"], "pseudotime1": np.where(left, time, np.nan)})
    wide["pseudotime2"] = np.where(left, np.nan, time)
    long = pd.DataFrame({"cell": table["cell"], "dpt": time, "lineage": np.where(left, "up", "down")})
    assert "--pseudotime pseudotime1,pseudotime2" in refusal(table, samples=wide)
    for sheet, column in ((wide, "pseudotime1,pseudotime2"), (long, "dpt")):
        data = read(table, samples=sheet, pseudotime=column)
        up, down = data.series
        np.testing.assert_allclose(up.levels[:, 0], 1 + up.times, atol=0.01)
        np.testing.assert_allclose(down.levels[:, 0], 2 - down.times, atol=0.01)
        assert (up.cells.sum(), data.time_unit) == (300, "pseudotime")
        assert "not in real time" in data.notes[0]
