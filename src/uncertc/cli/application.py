"""The table of commands, and the typer application that is made of them."""

from importlib import import_module
from typing import Annotated

import typer

import uncertc
from uncertc.cli.command import epilog
from uncertc.cli.output import say

# The module of each, in the order in which a model is usually met.
COMMANDS = {
    "new": "starting",
    "solve": "solving",
    "check": "checking",
    "test": "checking",
    "explain": "explaining",
    "draw": "drawing",
    "score": "scoring",
    "track": "tracking",
    "fit": "fitting",
    "diff": "comparing",
    "convert": "converting",
    "schema": "starting",
}


def application(wanted: str = "") -> typer.Typer:
    """With only the `wanted` command, if it is one: setting up the others takes time."""
    app = typer.Typer(
        help="Solve models of uncertainty exactly, symbolically or by sampling.",
        epilog=epilog(
            "uncertc new alarm > alarm.yaml", "uncertc solve alarm.yaml", "uncertc solve --help"
        ),
        callback=_root,
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    for name in [wanted] if wanted in COMMANDS else COMMANDS:
        command = getattr(import_module(f"uncertc.cli.{COMMANDS[name]}"), name)
        app.command(name, epilog=command.epilog)(command.run)
    return app


def _show_version(wanted: bool) -> None:
    if wanted:
        say(f"uncertc {uncertc.__version__}")
        raise typer.Exit


def _root(
    version: Annotated[
        bool,
        typer.Option("--version", help="Print the version.", callback=_show_version, is_eager=True),
    ] = False,
) -> None:
    pass
