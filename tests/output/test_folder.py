"""No file is lost that grnopt cannot prove to be its own, and no table loads unless it is whole."""

import json
import shutil
from dataclasses import replace
from hashlib import sha256
from pathlib import Path

import pandas as pd
import pytest

import grnopt
from grnopt import Findings, InputError, Screen, Screening
from grnopt.cli import main
from grnopt.comparison.store import opened
from grnopt.data.atomic import atomic_write
from grnopt.output import folder as result_folder

FORMAT_1 = Path(__file__).parents[1] / "results/formats/1"
DATA = grnopt.datasets.simulate_hill(genes=3, series=1, times=7).data
EDGES = pd.DataFrame({"regulator": ["G1"], "target": ["G2"]})


class Unreached(Screen):
    def run(self, data, context):
        raise AssertionError("The refusal should come before the work.")


def infer(out, **options):
    return grnopt.infer(**{"data": DATA, "method": "correlation", "output": out, "jobs": 1} | options)


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def refused(out, message, **options):
    before = contents(out.parent)
    with pytest.raises(InputError, match=message):
        infer(out, **{"method": None, "screen": Unreached(), "force": True} | options)
    assert contents(out.parent) == before


@pytest.fixture(autouse=True)
def no_report(monkeypatch):
    monkeypatch.setattr("grnopt.output.report.write_report", lambda *_: None)


@pytest.fixture
def out(tmp_path):
    infer(tmp_path / "out")
    return tmp_path / "out"


@pytest.fixture(scope="module")
def fitted(tmp_path_factory):
    grnopt.load(FORMAT_1).save(folder := tmp_path_factory.mktemp("fitted"))
    return folder


@pytest.fixture(params=[1, 2])
def stored(request, fitted, tmp_path):
    return shutil.copytree(FORMAT_1 if request.param == 1 else fitted, tmp_path / "out")


@pytest.mark.parametrize("record", [{"files": ["data.csv"]}, {"format": 1, "files": ["network.tsv"]}, []])
@pytest.mark.parametrize("beside", ["data.csv", "UNFINISHED"])
def test_another_programs_record_is_no_result(tmp_path, record, beside):
    (out := tmp_path / "out").mkdir()
    (out / "run.json").write_text(json.dumps(record))
    (out / beside).write_text("mine")
    refused(out, "no result of grnopt")


@pytest.mark.parametrize("name", ["parameters.tsv", "UNFINISHED", ".pending.json", ".grnopt-lock", "model"])
def test_a_users_file_under_one_of_our_names_is_kept(out, name):
    (out / name).write_text("mine")
    refused(out, name)


@pytest.mark.parametrize("name", ["network.tsv", "dream.tsv", "run.json"])
def test_an_edited_file_is_kept(out, name):
    (out / name).write_text((out / name).read_text().replace("G1", "G9"))
    refused(out, f"{name} has changed")


def test_a_link_is_neither_replaced_nor_followed(out, tmp_path):
    (out / "network.tsv").rename(tmp_path / "linked.tsv")
    (out / "network.tsv").symlink_to(tmp_path / "linked.tsv")
    refused(out, "network.tsv was not written")
    (out / "network.tsv").unlink()
    (out / "model").symlink_to(tmp_path)
    refused(out, "model is not a folder that grnopt made")


def test_an_input_is_kept_though_grnopt_wrote_it_and_a_copy_of_it_will_do(out, tmp_path):
    (tmp_path / "link.tsv").symlink_to(out / "network.tsv")
    refused(out, "is an input", prior=out / "network.tsv")
    refused(out, "is an input", prior=str(tmp_path / "link.tsv"))
    infer(out, prior=shutil.copy(out / "network.tsv", tmp_path), force=True)


def test_data_from_the_folder_itself_is_kept(stored):
    data = replace(DATA, sources={"curves.tsv": sha256((stored / "curves.tsv").read_bytes()).hexdigest()})
    refused(stored, "curves.tsv is an input", data=data)


def test_hidden_and_other_files_stay(tmp_path):
    mine = {Path(name): b"mine" for name in (".draft/notes.txt", ".lock", ".grnopt-draft-1/notes.txt")}
    for force in (False, True):
        for name, content in mine.items():
            (tmp_path / name).parent.mkdir(exist_ok=True)
            (tmp_path / name).write_bytes(content)
        infer(tmp_path, force=force)
        assert mine.items() <= contents(tmp_path).items()
        mine |= {Path("tables/mine.tsv"): b"mine", Path("figures/mine.svg"): b"mine"}


def test_a_clash_that_shows_only_at_the_end_keeps_the_file_and_the_run(out):
    class Tabled(Screen):
        def run(self, data, context):
            return Screening(EDGES, findings=Findings(tables={"mine": EDGES}))

    (out / "tables").mkdir()
    (mine := out / "tables/mine.tsv").write_text("mine")
    run = {"method": None, "screen": Tabled(), "fit": False, "force": True}
    with pytest.raises(InputError, match=r"mine\.tsv was not written"):
        infer(out, **run)
    assert (mine.read_text(), len(grnopt.load(out).network)) == ("mine", 6)
    assert (out / ".pending.json").exists()
    mine.unlink()
    assert len(infer(out, **run).network) == 1


def test_a_result_without_checksums_is_moved_aside_whole(tmp_path):
    out = shutil.copytree(FORMAT_1, tmp_path / "out")
    infer(out, force=True)
    assert contents(out / "earlier") == contents(FORMAT_1)
    assert grnopt.load(out).genes == DATA.genes


@pytest.mark.parametrize("moves", [0, 1, 3])
def test_a_kill_while_files_are_moved_leaves_a_folder_that_the_same_command_finishes(out, monkeypatch, moves):
    moved = []

    def move(path, place):
        if len(moved) == moves:
            raise KeyboardInterrupt
        moved.append(path.replace(place))

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(result_folder, "move", move)
        infer(out, force=True, seed=1)
    with pytest.raises(InputError, match="unfinished"):
        grnopt.load(out)
    infer(out, force=True, seed=1)
    assert grnopt.load(out).run["seed"] == 1


def test_a_study_replaces_only_its_own_tables(tmp_path, monkeypatch):
    monkeypatch.setattr("grnopt.comparison.page.page", lambda *_: "page")
    tables = type("Tables", (), dict.fromkeys(["runs", "summary", "tests", "curves"], EDGES))
    (tmp_path / ".draft").write_text("mine")
    for _ in range(2):
        with opened(tmp_path) as store:
            store.write(tables, None)
    assert not (tmp_path / "earlier").exists()
    (tmp_path / "summary.tsv").write_text("mine")
    with pytest.raises(InputError, match=r"summary\.tsv has changed"), opened(tmp_path):
        pass
    assert (tmp_path / ".draft").read_text() == (tmp_path / "summary.tsv").read_text() == "mine"


def test_simulate_replaces_no_file_of_the_result(stored):
    before = contents(stored)
    with pytest.raises(SystemExit, match="2"):
        main(["simulate", str(stored), "-o", str(stored / "curves.tsv"), "--force"])
    assert contents(stored) == before


def test_a_failed_write_leaves_the_old_file_and_a_good_one_its_link_and_mode(tmp_path):
    (path := tmp_path / "a.csv").write_text("old")
    path.chmod(0o600)
    (link := tmp_path / "link.csv").symlink_to(path)
    with pytest.raises(OSError, match="full"), atomic_write(link) as draft:
        draft.write_text("ha")
        raise OSError("full")
    assert path.read_text() == "old"
    with atomic_write(link) as draft:
        draft.write_text("new")
    assert (path.read_text(), link.is_symlink(), path.stat().st_mode & 0o777) == ("new", True, 0o600)
    assert set(tmp_path.iterdir()) == {path, link}


@pytest.mark.parametrize("name", ["network.tsv", "curves.tsv", "intervals.tsv", "parameters.tsv"])
@pytest.mark.parametrize("cut", [lambda text: text[:-3], lambda text: text[: text.rindex(b"\n", 0, -1) + 1]])
def test_a_truncated_table_does_not_load(stored, name, cut):
    (stored / name).write_bytes(cut((stored / name).read_bytes()))
    with pytest.raises(InputError, match="damaged"):
        grnopt.load(stored)


def test_tables_that_a_spreadsheet_sorted_and_saved_give_the_same_result(stored):
    before = grnopt.load(stored)
    for name in ("network", "curves", "fit", "history", "parameters", "model/genes", "model/edges"):
        head, *rows = (stored / f"{name}.tsv").read_text("utf-8").splitlines()
        (stored / f"{name}.tsv").write_bytes("\r\n".join([head, *reversed(rows), ""]).encode("utf-8-sig"))
    after = grnopt.load(stored)
    for name in ("network", "curves", "fit", "history", "parameters"):
        pd.testing.assert_frame_equal(getattr(after, name), getattr(before, name))
    assert after.model.run_free().levels == pytest.approx(before.model.run_free().levels)


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [("network.tsv", "lex-A", "02-Sep"), ("fit.tsv", "0.", "0,"), ("model/genes.tsv", "lex-A", "02-Sep")],
)
def test_a_table_that_a_spreadsheet_spoilt_is_refused(fitted, tmp_path, name, old, new):
    path = shutil.copytree(fitted, tmp_path / "out") / name
    path.write_text(path.read_text("utf-8").replace(old, new), "utf-8")
    with pytest.raises(InputError, match="damaged"):
        grnopt.load(tmp_path / "out")
