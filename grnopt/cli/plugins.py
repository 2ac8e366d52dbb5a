"""`grnopt plugins`."""

from dataclasses import fields
from inspect import getdoc

import typer

from grnopt.cli.console import show

app = typer.Typer(help="List the installed parts, with their options.")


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
                about = (getdoc(offer.part) or "").partition("\n")[0]
                show(f"  {name} (plugin {offer.plugin}): {about}")
                for entry in fields(offer.part):
                    show(
                        f"      {name}.{entry.name}={entry.default}  {entry.metadata.get('about', '')}", "dim"
                    )
        if kind == "method":
            show("  Each screen is also a method, which gives its network alone.")
    for plugin, why in installed.failures.items():
        show(f'\nPlugin "{plugin}" did not load: {why}', "yellow")
