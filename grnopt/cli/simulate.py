"""`grnopt simulate`."""

import sys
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
    series: Annotated[list[str] | None, _each("NAME", "Simulate only this series.")] = None,
    start: Annotated[list[str] | None, _each("GENE=LEVEL", "Start a gene at this level.")] = None,
    times: Annotated[
        str | None, Option(metavar="T1,T2,...|FIRST:LAST:STEP", help="Other times than the data's.")
    ] = None,
    stimulus: Annotated[str | None, Option(metavar="START:END|none", help="When the stimulus acts.")] = None,
    stimulate: Annotated[
        list[str] | None, _each("GENE=RATE", "A new stimulus, which adds this to its rate.")
    ] = None,
    steady: Annotated[bool, Option("--steady", help="Give the levels at rest.")] = False,
    bands: Annotated[bool, Option("--bands", help="Add where 90% of measurements should fall.")] = False,
    output: Annotated[Path | None, Option("-o", "--output", metavar="FILE", help="Write to a file.")] = None,
    force: Annotated[bool, Option("--force", help="Replace that file.")] = False,
) -> None:
    """Predict levels with the fitted model, as CSV: series,time,gene,value."""
    from grnopt.data.spreadsheet import write_table
    from grnopt.output.folder import require_apart
    from grnopt.results.prediction.scenario import KNOCKDOWN, OVEREXPRESSION

    if output:
        _require_place(output, force)
        require_apart(output, folder)
    result = grnopt.load(folder)

    def numbers(option: str, texts: list[str] | None, usual: float | None = None) -> dict[str, float]:
        return dict(_named_number(option, text, usual, result.genes) for text in texts or ())

    weaker = numbers("--knockdown", knockdown, KNOCKDOWN)
    stronger = numbers("--overexpress", overexpress, OVEREXPRESSION)
    table = result.simulate(
        knockout or (),
        knockdown=weaker,
        overexpress=stronger,
        series=series or (),
        start=numbers("--start", start) or None,
        times=times,
        stimulus=stimulus,
        stimulate=numbers("--stimulate", stimulate) or None,
        steady=steady,
        bands=bands,
    )
    write_table(table, output or sys.stdout, separator="\t" if output and output.suffix == ".tsv" else ",")
    edges = result.parameters.query("regulator != target")
    for gene in sorted({*(knockout or ()), *weaker, *stronger} - set(edges.regulator)):
        note = f'"{gene}" regulates no gene in the fitted model, so its mutation changes no other.'
        console(stderr=True).print(printable(note), style="yellow", soft_wrap=True)


def _require_place(output: Path, force: bool) -> None:
    """Measured data may look just like a simulation, so no file is replaced unasked."""
    if output.is_dir() or not output.parent.is_dir():
        raise InputError(f"Cannot write to {output}. Give the name of a file in a folder that exists.")
    if output.is_file() and output.stat().st_size and not force:
        raise InputError(f"{output} is there already. Choose another name, or pass --force.")


def _named_number(option: str, text: str, usual: float | None, genes: tuple[str, ...]) -> tuple[str, float]:
    """A gene's own name may hold an equals sign."""
    if usual is not None and (text in genes or "=" not in text):
        return text, usual
    name, _, number = text.rpartition("=")
    try:
        return name.strip(), float(number if name else "")
    except ValueError:
        raise InputError(f'{option} is "{text}". Write GENE=NUMBER, with a point for decimals.') from None
