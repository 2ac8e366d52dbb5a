"""`grnopt inspect`."""

import sys
from typing import Annotated

from typer import Option

import grnopt
from grnopt.cli import reading
from grnopt.cli.console import show


def inspect(
    data: reading.Data,
    tidy: Annotated[bool, Option("--tidy", help="Print the values as CSV: series,time,gene,value.")] = False,
    genes: reading.Genes = None,
    series: reading.Series = None,
    scale: reading.Scale = None,
    times: reading.Times = None,
    samples: reading.Samples = None,
    sheet: reading.Sheet = None,
    duplicates: reading.Duplicates = None,
    knockouts: reading.Knockouts = None,
    knockdowns: reading.Knockdowns = None,
    steady: reading.Steady = None,
    mutants: reading.Mutants = None,
    inputs: reading.Inputs = None,
    columns: reading.Columns = None,
    symbols: reading.Symbols = None,
    pseudotime: reading.Pseudotime = None,
    observations: reading.Observations = None,
    layer: reading.Layer = None,
) -> None:
    """Show how the files are read."""
    dataset = grnopt.read(*data, **reading.reading_options(locals()))
    if tidy:
        from grnopt.data.spreadsheet import write_table

        write_table(dataset.tidy(), sys.stdout, separator=",")
    else:
        show("\n".join([*dataset.notes, *dataset.describe()]))
