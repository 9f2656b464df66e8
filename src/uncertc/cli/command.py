"""Making a function a command: its groups of options, its examples and how it fails."""

from collections.abc import Callable, Iterator, Mapping
from inspect import Parameter, Signature, signature
from typing import Any, NamedTuple

from uncertc.cli.output import reporting


class Group(NamedTuple):
    """`Annotated[T, Group(read)]` stands for the options of `read`, and is given its result."""

    read: Callable[..., Any]


class Command(NamedTuple):
    run: Callable[..., None]
    epilog: str


def command(*examples: str) -> Callable[[Callable[..., None]], Command]:
    """Each command has `--json`, which also says how its errors are printed."""

    def made(function: Callable[..., None]) -> Command:
        def run(**given: Any) -> None:
            with reporting(given["as_json"]):
                _called(function, given)

        options = list(_options(function))
        run.__doc__, run.__annotations__ = function.__doc__, {p.name: p.annotation for p in options}
        run.__signature__ = Signature(options)  # type: ignore[attr-defined]
        return Command(run, epilog(*examples))

    return made


def epilog(*examples: str) -> str:
    return "\n\n".join(["Examples:", *examples])


def _parameters(function: Callable[..., Any]) -> Iterator[tuple[Parameter, Group | None]]:
    for parameter in signature(function).parameters.values():
        (note,) = parameter.annotation.__metadata__
        yield parameter, note if isinstance(note, Group) else None


def _options(function: Callable[..., Any]) -> Iterator[Parameter]:
    for parameter, group in _parameters(function):
        yield from (
            _options(group.read) if group else [parameter.replace(kind=parameter.KEYWORD_ONLY)]
        )


def _called(function: Callable[..., Any], given: Mapping[str, Any]) -> Any:
    values = {
        parameter.name: _called(group.read, given) if group else given[parameter.name]
        for parameter, group in _parameters(function)
    }
    return function(**values)
