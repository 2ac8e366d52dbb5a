"""`grnopt simulate`."""

import sys
import warnings
from collections.abc import Collection
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import grnopt
from grnopt.cli.console import console, printable
from grnopt.errors import InputError


def _each(metavar: str, about: str) -> object:
    return Option(metavar=metavar, help=f"{about} Repeatable.")


def simulate(
    folder: Annotated[Path, Argument(metavar="DIR", help="A result folder.")],
    knockout: Annotated[list[str] | None, _each("GENE", "Knock a gene out.")] = None,
    knockdown: Annotated[
        list[str] | None, _each("GENE[=SHARE]", "Leave it half its level, or this share.")
    ] = None,
    overexpress: Annotated[
        list[str] | None, _each("GENE[=FOLD]", "Give it twice its level, or this fold.")
    ] = None,
    inhibit: Annotated[
        list[str] | None, _each("GENE[=SHARE][@START:END]", "Stop its synthesis, or leave this share.")
    ] = None,
    induce: Annotated[
        list[str] | None, _each("GENE[=FOLD][@START:END]", "Double its synthesis, or raise it this fold.")
    ] = None,
    inputs: Annotated[
        Path | None,
        Option(metavar="FILE", help="Schedules to run: series, time, and a column for each input."),
    ] = None,
    series: Annotated[list[str] | None, _each("NAME", "Simulate only this series.")] = None,
    start: Annotated[list[str] | None, _each("GENE=LEVEL", "Start a gene at this level.")] = None,
    times: Annotated[
        str | None, Option(metavar="T1,T2,...|FIRST:LAST:STEP", help="Other times than the data's.")
    ] = None,
    stimulus: Annotated[str | None, Option(metavar="START:END|none", help="When the stimulus acts.")] = None,
    stimulate: Annotated[
        list[str] | None, _each("GENE=RATE", "A new stimulus, which adds this to its rate.")
    ] = None,
    steady: Annotated[bool, Option("--steady", help="Give the steady-state levels.")] = False,
    bands: Annotated[bool, Option("--bands", help="Add where 90% of measurements should fall.")] = False,
    changes: Annotated[bool, Option("--changes", help="Add the unperturbed level and the change.")] = False,
    top: Annotated[
        int | None, Option(metavar="N", help="List only the N genes that change most, each at that time.")
    ] = None,
    output: Annotated[Path | None, Option("-o", "--output", metavar="FILE", help="Write to a file.")] = None,
    force: Annotated[bool, Option("--force", help="Replace that file.")] = False,
) -> None:
    """Predict levels with the fitted model, as CSV: series,time,gene,value."""
    from grnopt.data.spreadsheet import write_table
    from grnopt.output.folder import require_apart
    from grnopt.results.prediction.interventions import SHARES

    if output:
        _require_place(output, force)
        require_apart(output, folder)
        if inputs and inputs.exists() and output.exists() and output.samefile(inputs):
            raise InputError(f"{output} is the file of --inputs. Write to another.")
    result = grnopt.load(folder)

    known = {*result.genes, *result.symbols.values()}

    def numbers(option: str, texts: list[str] | None) -> dict[str, float]:
        usual, found = SHARES[option][0] if option in SHARES else None, dict[str, float]()
        for name, number in (_named_number(option, text, usual, known) for text in texts or ()):
            if found.setdefault(name, number) != number:
                raise InputError(f'{option} gives "{name}" two numbers. Keep one.')
        return found

    def windows(option: str, texts: list[str] | None) -> dict[str, list[tuple[float, float, float]]]:
        found: dict[str, list[tuple[float, float, float]]] = {}
        for text, begin, end in (_timed(option, text, known) for text in texts or ()):
            name, share = _named_number(option, text, SHARES[option][0], known)
            found.setdefault(name, []).append((share, begin, end))
        return found

    with warnings.catch_warnings(action="ignore", category=UserWarning):
        table = result.simulate(
            knockout or (),
            knockdown=numbers("--knockdown", knockdown),
            overexpress=numbers("--overexpress", overexpress),
            inhibit=windows("--inhibit", inhibit),
            induce=windows("--induce", induce),
            inputs=inputs,
            series=series or (),
            start=numbers("--start", start) or None,
            times=times,
            stimulus=stimulus,
            stimulate=numbers("--stimulate", stimulate) or None,
            steady=steady,
            bands=bands,
            changes=changes,
            top=top,
        )
    if not output and sys.stdout.isatty():
        levels = table.select_dtypes("number").columns.drop("time")
        table[levels] = table[levels].map(lambda level: float(f"{level:.4g}"))
    write_table(table, output or sys.stdout, separator="\t" if output and output.suffix == ".tsv" else ",")
    for line in (*table.attrs["notes"], *(f"Warning: {text}" for text in table.attrs["warnings"])):
        console(stderr=True).print(printable(line), style="yellow", soft_wrap=True)


def _require_place(output: Path, force: bool) -> None:
    """Measured data may look just like a simulation, so no file is replaced unasked."""
    if output.is_dir() or not output.parent.is_dir():
        raise InputError(f"Cannot write to {output}. Give the name of a file in a folder that exists.")
    if output.is_file() and output.stat().st_size and not force:
        raise InputError(f"{output} is there already. Choose another name, or pass --force.")


def _named_number(option: str, text: str, usual: float | None, genes: Collection[str]) -> tuple[str, float]:
    """A gene's own name may hold an equals sign."""
    if usual is not None and (text in genes or "=" not in text):
        return text, usual
    name, _, number = text.rpartition("=")
    try:
        return name.strip(), float(number if name else "")
    except ValueError:
        raise InputError(f'{option} is "{text}". Write GENE=NUMBER, with a point for decimals.') from None


def _timed(option: str, text: str, genes: Collection[str]) -> tuple[str, float, float]:
    """What comes before `@START:END`, and those times. Either may be left out."""
    before, at, window = text.rpartition("@")
    if not at or text in genes or (text.rpartition("=")[0] in genes and "=" in window):
        return text, -float("inf"), float("inf")
    try:
        begin, end = window.split(":")
        return before, float(begin or "-inf"), float(end or "inf")
    except ValueError:
        raise InputError(
            f'{option} is "{text}". Write its times as @START:END, in the data\'s unit.'
        ) from None
