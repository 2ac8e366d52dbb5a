"""`grnopt infer`."""

from pathlib import Path
from typing import Annotated

from typer import Option

import grnopt
from grnopt.cli import reading
from grnopt.cli.config import merged
from grnopt.cli.console import show
from grnopt.cli.interruption import carrying_on
from grnopt.cli.progress import log, progress_bars
from grnopt.cli.summary import show_summary


def _part(about: str) -> object:
    return Option(metavar="NAME", help=about)


def infer(
    data: reading.Data,
    output: Annotated[Path, Option("-o", "--output", metavar="DIR", help="The result folder.")],
    method: Annotated[str | None, _part("The method: bayes unless you say. See `grnopt plugins`.")] = None,
    screen: Annotated[str | None, _part("Swap the method's screen; none fits all pairs.")] = None,
    model: Annotated[str | None, _part("Swap the method's model.")] = None,
    objective: Annotated[str | None, _part("Swap the method's objective.")] = None,
    strategy: Annotated[str | None, _part("Swap the method's strategy.")] = None,
    hooks: Annotated[
        list[str] | None, Option("--hook", metavar="NAME", help="Swap its hooks. Repeatable.")
    ] = None,
    stages: Annotated[
        list[str] | None, Option("--stage", metavar="NAME", help="Swap its stages, or none. Repeatable.")
    ] = None,
    options: Annotated[
        list[str] | None, Option("--set", metavar="PART.OPTION=VALUE", help="Set an option. Repeatable.")
    ] = None,
    config: Annotated[Path | None, Option(metavar="FILE.toml", help="Read options from a file.")] = None,
    fit: Annotated[
        bool | None, Option("--fit/--no-fit", help="Fit a model, or give the network alone.")
    ] = None,
    validate: Annotated[
        bool | None, Option("--validate", help="Also predict held-out data, which takes more runs.")
    ] = None,
    force: Annotated[bool, Option("--force", help="Replace an earlier result.")] = False,
    seed: Annotated[int | None, Option(metavar="N", help="The random seed: 0 unless you say.")] = None,
    jobs: Annotated[
        int | None, Option(metavar="N", help="How many cores to use: all unless you say.")
    ] = None,
    scheduler: Annotated[str | None, Option(metavar="ADDRESS", help="Run on this dask scheduler.")] = None,
    evaluations: Annotated[int | None, Option(metavar="N", help="The most evaluations to spend.")] = None,
    time_limit: Annotated[float | None, Option(metavar="SECONDS", help="Then give the best so far.")] = None,
    plugins: Annotated[str | None, Option(metavar="A,B", help="Load only these plugins.")] = None,
    regulators: Annotated[str | None, Option(metavar="A,B|FILE", help="The genes that may regulate.")] = None,
    network: Annotated[Path | None, Option(metavar="FILE", help="Fit these edges, with no screen.")] = None,
    prior: Annotated[Path | None, Option(metavar="FILE", help="Edges that are known or likely.")] = None,
    stimulus: Annotated[str | None, Option(metavar="START:END|none", help="When a stimulus acted.")] = None,
    fdr: Annotated[
        float | None,
        Option(metavar="RATE", help="Model all genes up to this false discovery rate; 1 is all."),
    ] = None,
    corrections: Annotated[
        bool | None,
        Option("--corrections/--no-corrections", help="Correct for loading, batches and outliers."),
    ] = None,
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
    """Infer a signed, ranked network and an ODE model.

    If it is interrupted, the same command carries on.
    """
    given = {
        name: value for name, value in locals().items() if name not in ("data", "output", "config", "force")
    }
    from grnopt.output.folder import require_room

    settings = merged(given, config)
    require_room(output, force=force)
    how = reading.reading_options(settings)
    chosen = {name: value for name, value in settings.items() if name not in reading.NAMES}
    with carrying_on(), progress_bars() as progress:
        log([f"Reading {', '.join(map(str, data))}"])
        dataset = grnopt.read(*data, **how)
        log([*dataset.describe(), *dataset.notes])
        result = grnopt.infer(dataset, output=output, force=force, progress=progress, **chosen)
    if result.run["resumed"]:
        show("Carried on from an interrupted run.")
    show_summary(result, output)
