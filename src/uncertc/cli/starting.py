"""`uncertc new` and `uncertc schema`: what a first model is written with."""

import json as standard_json
from typing import Annotated

import uncertc
from uncertc.cli import arguments as arg
from uncertc.cli.command import command
from uncertc.cli.output import say
from uncertc.compiler.document import Node
from uncertc.compiler.names import unknown
from uncertc.report import json, terminal
from uncertc.runtime.errors import UsageError


@command("uncertc new", "uncertc new alarm > alarm.yaml")
def new(
    example: Annotated[str | None, arg.argument("[EXAMPLE]", "The model to print.")] = None,
    as_json: arg.AsJson = False,
) -> None:
    """List the bundled models, or print one to start from."""
    bundled = uncertc.examples()
    if example is None:
        models = {name: uncertc.load(path) for name, path in bundled.items()}
        listed = [{"name": name, "kind": m.kind, "title": m.title} for name, m in models.items()]
        lines = terminal.columns([list(entry.values()) for entry in listed])
        say(json.document(models=listed) if as_json else "\n".join(lines))
    elif (name := example.lower().removesuffix(".yaml")) in bundled:
        text = bundled[name].read_text(encoding="utf-8")
        say(json.document(name=name, text=text) if as_json else text.rstrip("\n"), "utf-8")
    else:
        raise UsageError(*unknown(Node(None), example, "a bundled model", bundled).diagnostics)


@command("uncertc schema > uncertc.schema.json")
def schema(
    as_json: Annotated[bool, arg.option("--json", "The schema is JSON either way.")] = False,
) -> None:
    """Print the JSON Schema of models, for completion and checks in an editor."""
    say(standard_json.dumps(uncertc.schema(), indent=2))
