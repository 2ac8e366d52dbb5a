"""`grnopt plugins`."""

from dataclasses import fields
from pathlib import Path
from shlex import quote
from typing import Annotated

import typer

from grnopt.cli.command import Command
from grnopt.cli.console import show
from grnopt.errors import PluginError

app = typer.Typer(help="List the installed parts and their options, start a plugin, or check one.")


@app.callback(invoke_without_command=True)
def list_parts(context: typer.Context) -> None:
    if context.invoked_subcommand:
        return
    from grnopt.run.registry import KINDS, registry

    installed = registry()
    for kind in KINDS:
        show(f"\n--{kind}", "bold")
        for name in installed.names(kind):
            for offer in installed.offers[kind, name]:
                show(f"  {name} (plugin {offer.plugin}): {offer.part.about()}")
                for entry in fields(offer.part):
                    show(
                        f"      {name}.{entry.name}={entry.default}  {entry.metadata.get('about', '')}", "dim"
                    )
            if clash := installed.clash(kind, name):
                show(f"  {clash}", "yellow")
        if kind == "method":
            show("  Each screen is also a method, which gives its network alone.")
    for plugin in installed.failures:
        show(f"\n{installed.failure(plugin)}", "yellow")


@app.command(cls=Command)
def new(
    name: Annotated[str, typer.Argument(metavar="NAME", help="The part's name, such as my-model.")],
    kind: Annotated[
        str, typer.Option(metavar="model|objective|strategy|screen|hook|stage|method", help="Its kind.")
    ],
    output: Annotated[
        Path | None,
        typer.Option("-o", "--output", metavar="DIR", help="The new folder: NAME unless you say."),
    ] = None,
) -> None:
    """Write a small package that works and has tests, to make your own."""
    from grnopt.testing.scaffold import scaffold, usage

    folder = output or Path(name)
    source = scaffold(name, kind, folder)
    show(f"Wrote {folder}. The {kind} is in {source}. Next:\n")
    show(f"  pip install -e {quote(str(folder.absolute()))}")
    show(f"  grnopt plugins check {name}")
    show(f"  {usage(name, kind)}")


@app.command(cls=Command)
def check(
    name: Annotated[str, typer.Argument(metavar="NAME", help="A plugin, its package, or one part.")],
) -> None:
    """Run the contract tests on an installed plugin's parts."""
    from grnopt.run.registry import registry
    from grnopt.testing.contract import listed_checks

    installed, passed, skipped = registry(), [], 0
    for offer in installed.called(name):
        show(f"{offer.part.kind} {offer.part.name}", "bold")
        clash = installed.clash(offer.part.kind, offer.part.name)
        passed += [_reported("has a name of its own", clash)]
        for each, why in listed_checks(offer.part()):
            if why:
                skipped += 1
                show(f"  skipped {each}: {why}", "yellow")
            else:
                passed += [_reported(str(each), each.failure())]
    if not all(passed):
        raise PluginError(f"{passed.count(False)} of {len(passed)} checks failed.")
    show(
        f"{len(passed)} checks passed, {skipped} skipped." if skipped else f"All {len(passed)} checks passed."
    )


def _reported(clause: str, failure: str | None) -> bool:
    show(f"  FAILED  {clause}: {failure}" if failure else f"  ok      {clause}", "red" if failure else None)
    return not failure
