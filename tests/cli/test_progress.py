import pytest

from grnopt.cli import main
from grnopt.cli.progress import Log


def test_a_log_names_each_stage_and_then_its_time_left_now_and_again(capsys):
    now = 0
    report = Log(lambda: now)
    for done in range(101):
        now = 3 * done
        report("Fitting", done, 100)
    lines = [line.split(" ", 1)[1] for line in capsys.readouterr().err.splitlines()]
    assert lines[:2] == ["Fitting: 0 of 100", "Fitting: 4 of 100, about 0:04:48 left"]
    assert 10 < len(lines) < 25


def test_a_piped_run_says_how_the_file_was_read_before_its_stages(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for command in ("example", "infer example/course.csv -o out --no-fit --jobs 1"):
        with pytest.raises(SystemExit, match="0"):
            main(command.split())
    logged = capsys.readouterr().err
    assert logged.index("Reading example/course.csv") < logged.index(" genes") < logged.index(": 0 of ")
