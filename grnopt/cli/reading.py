"""The options that say how to read the data, which `infer` and `inspect` share."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

Data = Annotated[list[Path], Argument(help="Files of time courses.", show_default=False)]
Genes = Annotated[str | None, Option(metavar="A,B|FILE", help="Use only these genes.")]
Series = Annotated[list[str] | None, Option(metavar="NAME", help="Use only this series. Repeatable.")]
Scale = Annotated[
    str | None, Option(metavar="linear|log2|log10|ln|counts|ct", help="The scale of the values.")
]
Times = Annotated[str | None, Option(metavar="T1,T2,...", help="The samples' times, if the file lacks them.")]
Samples = Annotated[
    Path | None, Option(metavar="FILE", help="A sheet of sample, time, series and replicate.")
]
Sheet = Annotated[str | None, Option(metavar="NAME", help="The sheet of a workbook.")]
Duplicates = Annotated[str | None, Option(metavar="mean|first", help="What to do with repeated genes.")]
Knockouts = Annotated[Path | None, Option(metavar="FILE", help="Steady states of knockouts.")]
Knockdowns = Annotated[Path | None, Option(metavar="FILE", help="Steady states of knockdowns.")]
Steady = Annotated[Path | None, Option(metavar="FILE", help="Other steady states, such as the wild type.")]
Mutants = Annotated[
    list[str] | None,
    Option("--mutant", metavar="SERIES:GENE[:SHARE]", help="A series of a mutant strain. Repeatable."),
]
Inputs = Annotated[
    str | None, Option(metavar="A,B|FILE", help="Doses or other inputs: columns, or a file of schedules.")
]
Columns = Annotated[
    str | None, Option(metavar="ROLE=NAME,...", help="The roles of columns, in the data or the sample sheet.")
]
Symbols = Annotated[Path | None, Option(metavar="FILE", help="A table of identifiers and their symbols.")]
Pseudotime = Annotated[
    str | None, Option(metavar="COLUMN", help="Bin single cells by this column, or by one for each branch.")
]
Observations = Annotated[
    str | None,
    Option(metavar="cells|samples", help="Whether observations are single cells."),
]
Layer = Annotated[str | None, Option(metavar="NAME", help="The layer of an AnnData file, or raw.")]

NAMES = (
    "genes", "series", "scale", "times", "samples", "sheet", "duplicates",
    "knockouts", "knockdowns", "steady", "mutants", "inputs", "columns", "symbols",
    "pseudotime", "observations", "layer",
)  # fmt: skip


def reading_options(given: dict[str, Any]) -> dict[str, Any]:
    return {name: given[name] for name in NAMES if given.get(name) not in (None, [], ())}
