import json
import os
import shutil
import subprocess
import sys

import pandas as pd
import pytest

import grnopt
from grnopt.cli import main


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    folder = tmp_path_factory.mktemp("finished")
    for arguments in (
        ["example", folder],
        ["infer", folder / "course.csv", "-o", folder / "out", "--jobs", 1],
    ):
        with pytest.raises(SystemExit, match="0"):
            main(list(map(str, arguments)))
    return folder


@pytest.fixture
def run(finished, tmp_path, monkeypatch, capsys):
    shutil.copytree(finished, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)

    def run(line):
        capsys.readouterr()
        with pytest.raises(SystemExit) as stop:
            main(line.split())
        return stop.value.code, "".join(capsys.readouterr())

    return run


def test_the_command_and_the_api_give_the_same_tables(finished):
    stored, fresh = grnopt.load(finished / "out"), grnopt.infer(grnopt.read(finished / "course.csv"), jobs=1)
    pd.testing.assert_frame_equal(stored.network, fresh.network, check_dtype=False)
    pd.testing.assert_frame_equal(stored.parameters, fresh.parameters, check_dtype=False)


def test_the_example_is_recovered(run):
    status, text = run("score out truth.tsv --json")
    assert status == 0
    assert json.loads(text)["aupr"] > 0.9


def test_a_result_is_replaced_only_with_force_and_other_files_stay(run, tmp_path):
    (tmp_path / "out/notes.txt").write_text("mine")
    status, text = run("infer course.csv -o out --method correlation")
    assert (status, "--force" in text) == (2, True)
    assert grnopt.load("out").model is not None
    assert run("infer course.csv -o out --method correlation --force")[0] == 0
    assert not (tmp_path / "out/model.sbml").exists()
    assert (tmp_path / "out/notes.txt").read_text() == "mine"


def test_the_command_line_overrides_a_config_file(run, tmp_path):
    (tmp_path / "run.toml").write_text('seed = 3\nmodel = "linear"\njobs = 1\n[least-squares]\nstarts = 1\n')
    assert run("infer course.csv -o new --config run.toml --seed 4 --set least-squares.generations=2")[0] == 0
    record = grnopt.load("new").run
    options = {part["name"]: part["options"] for part in record["parts"]}
    assert record["seed"] == 4
    assert "linear" in options
    assert (options["least-squares"]["starts"], options["least-squares"]["generations"]) == (1, 2)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--model hil", 'Did you mean "hill"'),
        ("--method corelation", 'Did you mean "correlation"'),
        ("--set least-squares.start=2", 'Did you mean "starts"'),
        ("--set leastsquares.starts=2", 'Did you mean "least-squares"'),
        ("--set least-squares.starts=0", "greater than or equal to 1"),
        ("--set least-squares.starts=many", "integer"),
        ("--set starts=2", "name of its part"),
        ("--set least-squares.starts", "PART.OPTION=VALUE"),
        ("--regulators G1,G99x", "G99x"),
        ("--stimulus soon", "START:END"),
        ("--stimulus 9000:9500", "covers none"),
        ("--seed -1", "whole number"),
        ("--jobs 0", "whole number"),
        ("--network absent.tsv", "absent.tsv"),
        ("--config absent.toml", "absent.toml"),
        ("--screen none --no-fit", "nothing to do"),
        ("--objective sign-split", "multi-objective"),
    ],
)
def test_bad_options_are_refused_with_a_remedy_and_leave_nothing_behind(run, tmp_path, arguments, message):
    status, text = run(f"infer course.csv -o new {arguments}")
    assert status == 2
    assert message in text
    assert not (tmp_path / "new").exists()


def test_plugins_lists_parts_with_their_options(run):
    status, text = run("plugins")
    assert status == 0
    assert "least-squares.starts=4" in text
    assert "did not load" not in text


def test_help_imports_nothing_heavy():
    code = "import sys, grnopt.cli; print(*{'numpy', 'pandas', 'numba', 'sympy'} & set(sys.modules))"
    assert (
        subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
        == "\n"
    )


def test_real_data_gives_a_network_and_a_model(run, public_data):
    files = " ".join(str(path) for path in sorted(public_data.glob("sos/Exp*.txt")))
    assert run(f"infer {files} -o sos --jobs 1")[0] == 0
    found = grnopt.load("sos")
    assert len(found.genes) == 8
    assert (found.fit.error < found.fit.flat_error).all()


def test_output_is_utf_8_whatever_the_locale(tmp_path):
    (tmp_path / "course.csv").write_text("time,β\n0,1\n1,2\n2,3\n", "utf-8")
    line = [sys.executable, "-m", "grnopt", "inspect", tmp_path / "course.csv", "--tidy"]
    said = subprocess.check_output(line, env=os.environ | {"PYTHONIOENCODING": "cp1252"})
    assert ",β," in said.decode()


def test_a_regulator_need_not_be_among_the_selected_genes(run):
    lists = "--genes G1,G2,G3 --regulators G1,G4 --prior truth.tsv"
    assert run(f"infer course.csv -o few --method correlation {lists}")[0] == 0
    assert set(grnopt.load("few").network.regulator) == {"G1", "G4"}


def test_the_summary_counts_the_responding_genes_once(run):
    grnopt.datasets.simulate_rnaseq(genes=300).write("seq")
    text = run("infer seq/counts.tsv --samples seq/samples.tsv --scale counts --no-fit --jobs 1 -o few")[1]
    assert text.count("of 300 genes respond") == 1
