"""The command line. Each command parses, calls the API and shows; heavy imports wait until it runs."""

import atexit
import gc
import io
import sys

import typer

from grnopt.cli import compare, example, infer, inspect, plugins, score, simulate, suggest
from grnopt.cli.command import Command
from grnopt.cli.console import show_error
from grnopt.errors import GrnoptError, InputError

app = typer.Typer(
    help="Gene regulatory networks and ODE models from expression time courses.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (
    infer.infer,
    inspect.inspect,
    score.score,
    simulate.simulate,
    suggest.suggest,
    compare.compare,
    example.example,
):
    app.command(cls=Command)(command)
app.add_typer(plugins.app, name="plugins")


def main(arguments: list[str] | None = None) -> None:
    """Exits with 0 for success, 2 for bad input or options, and 1 for anything else."""
    # Imports make a million objects that live to the end, and collecting them takes a quarter of a small run.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    # The locale's encoding may lack a gene's letters, as that of redirected output does on Windows.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    try:
        app(arguments, prog_name="grnopt")
    except (GrnoptError, OSError) as error:
        show_error(str(error))
        sys.exit(2 if isinstance(error, InputError) else 1)
