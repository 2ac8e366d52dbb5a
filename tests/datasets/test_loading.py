import hashlib
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pandas as pd
import pytest

from grnopt import GrnoptError, InputError
from grnopt.datasets import Benchmark, catalogue, files, load, simulate_hill


class Unlogged(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


@pytest.fixture
def served(tmp_path, monkeypatch):
    """The one file of a local server, which stands in for the host of the downloads."""
    file = tmp_path / "site/owner/repository/commit/SOS Repair/Exp1.txt"
    file.parent.mkdir(parents=True)
    file.write_bytes(b"levels")
    digest = hashlib.sha256(b"levels").hexdigest()
    listing = tmp_path / "downloads.tsv"
    listing.write_text(
        f"file\tsha256\taddress\nsos/Exp1.txt\t{digest}\t{file.relative_to(tmp_path / 'site')}\n"
    )
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Unlogged, directory=tmp_path / "site")) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        monkeypatch.setattr(files, "HOST", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setattr(files, "DOWNLOADS", listing)
        monkeypatch.delenv("GRNOPT_DATA", raising=False)
        monkeypatch.setenv("GRNOPT_CACHE", str(tmp_path / "cache"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield file
        server.shutdown()


def test_a_file_is_downloaded_once(served):
    assert files.locate("sos/Exp1.txt").read_bytes() == b"levels"
    served.unlink()
    assert files.locate("sos/Exp1.txt").read_bytes() == b"levels"


def test_a_damaged_copy_is_downloaded_again(served):
    files.locate("sos/Exp1.txt").write_bytes(b"lev")
    assert files.locate("sos/Exp1.txt").read_bytes() == b"levels"


@pytest.mark.parametrize("spoil", [lambda file: file.write_bytes(b"other"), lambda file: file.unlink()])
def test_a_changed_or_missing_download_is_refused_and_not_kept(served, tmp_path, spoil):
    spoil(served)
    with pytest.raises(GrnoptError, match=r"(?s)Could not download.*GRNOPT_DATA"):
        files.locate("sos/Exp1.txt")
    assert not [path for path in (tmp_path / "cache").rglob("*") if path.is_file()]


def test_a_set_with_no_download_says_that_it_needs_the_folder(served):
    with pytest.raises(InputError, match="Set GRNOPT_DATA"):
        load("p53")


def test_a_file_missing_from_the_folder_is_named(tmp_path, monkeypatch):
    monkeypatch.setenv("GRNOPT_DATA", str(tmp_path))
    with pytest.raises(InputError, match=r"switch_on\.tsv is missing"):
        load("irma-on")


def test_the_hashes_are_those_of_the_public_files(public_data):
    for file, digest, _ in pd.read_csv(files.DOWNLOADS, sep="\t").to_numpy():
        assert hashlib.sha256((public_data / file).read_bytes()).hexdigest() == digest


def test_a_simulator_loads_by_name_with_its_options():
    loaded = load("hill", genes=4, times=[0, 1, 3], seed=2)
    assert isinstance(loaded, Benchmark)
    assert np.array_equal(loaded.data.samples, simulate_hill(genes=4, times=[0, 1, 3], seed=2).data.samples)


@pytest.mark.parametrize("name", catalogue().query("credit == '' and gold").name)
def test_every_listed_simulator_gives_edges_between_its_genes(name):
    loaded = load(name, seed=1)
    assert set() < {*loaded.network.regulator, *loaded.network.target} <= set(loaded.data.genes)


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("dream4_100_1", {}, 'Did you mean "dream4-100-1"'),
        ("hill", {"gene": 3}, 'no option "gene". It takes genes'),
        ("hill", {"genes": "many"}, "Option genes .* cannot be 'many'"),
        ("s-system", {"system": "kikuch"}, "Give kikuchi"),
        ("sos", {"perturbations": True}, "Only the DREAM4"),
    ],
)
def test_a_wrong_name_or_option_gets_advice(name, options, message):
    with pytest.raises(InputError, match=message):
        load(name, **options)


@pytest.mark.parametrize(
    ("name", "genes", "series", "longest", "edges"),
    [
        ("dream3-10-yeast1", 10, 4, 21, 10),
        ("dream4-100-1", 100, 10, 21, 176),
        ("irma-on", 5, 1, 16, 8),
        ("sos", 8, 4, 50, 8),
        ("bsubtilis", 4218, 33, 17, 3144),
        ("yeast", 6178, 4, 24, None),
        ("yeast-gold", 6178, 4, 24, 1379),
        ("orlando", 5467, 4, 15, 3826),
        ("rapamycin", 100, 97, 6, 287),
        ("nitrate", 1426, 2, 8, 8043),
        ("cold-shock", 16, 6, 5, 36),
        ("liver-clock", 14, 3, 48, 79),
        ("gap-genes", 7, 58, 9, 19),
        ("boolode-hsc", 11, 4, 10, 30),
        ("rat-cns", 112, 1, 9, None),
        ("p53", 22283, 1, 7, None),
        ("streptomyces-germination", 7115, 1, 13, None),
        ("streptomyces-counts", 7895, 1, 9, None),
        ("tcell", 58, 1, 10, None),
    ],
)
def test_public_sets_have_their_published_shapes(public_data, name, genes, series, longest, edges):
    loaded = load(name)
    assert len(loaded.data.genes) == genes
    assert (len(loaded.data.series), max(len(part.times) for part in loaded.data.series)) == (series, longest)
    assert (None if loaded.network is None else len(loaded.network)) == edges


def test_dream4_adds_its_perturbations_on_request(public_data):
    assert not load("dream4-10-1").data.steady
    loaded = load("dream4-10-1", perturbations=True)
    shares = sorted(state.perturbation.get("G1", 1) for state in loaded.data.steady)
    assert shares == [0, 0.5] + [1] * 19
    assert loaded.stimulus == (0, 500)
    assert set(loaded.network.sign) == {-1, 1}


def test_choosing_genes_trims_the_gold_standard(public_data):
    loaded = load("sos", genes=["lexA", "recA", "polB"], series="Exp1")
    assert (len(loaded.data.genes), len(loaded.data.series), len(loaded.network)) == (3, 1, 3)


def test_a_measured_set_comes_with_its_regulators_and_motifs(public_data):
    loaded = load("orlando", gold_genes=True)
    assert set(loaded.data.genes) == {*loaded.network.regulator, *loaded.network.target}
    assert set(loaded.regulators) == set(loaded.network.regulator)
    assert set() < set(loaded.prior.target) <= set(loaded.data.genes)
    assert {part.name: part.perturbation for part in load("cold-shock").data.series}["dcin5"] == {"CIN5": 0}
