"""A compiler and solver for reasoning under uncertainty.

>>> import uncertc
>>> model = uncertc.load(uncertc.examples()["alarm"])
>>> round(model.solve("P(Burglary | JohnCalls, MaryCalls)").value["true"], 4)
0.2842
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from uncertc.answer import Answer, Outcome
    from uncertc.compiler.pipeline import Query
    from uncertc.compiler.schema import self_contained as schema
    from uncertc.model import Model, examples, load
    from uncertc.runtime.errors import (
        Diagnostic,
        ModelError,
        NoAnswerError,
        QueryError,
        UncertcError,
        UsageError,
    )
    from uncertc.runtime.parameters import Parameter

__version__ = "0.1.0"

__all__ = [
    "Answer",
    "Diagnostic",
    "Model",
    "ModelError",
    "NoAnswerError",
    "Outcome",
    "Parameter",
    "Query",
    "QueryError",
    "UncertcError",
    "UsageError",
    "examples",
    "load",
    "schema",
]

# Imported on first use, so that the command is ready for Ctrl-C before numpy is loaded.
_HOMES = {
    "Answer": "answer",
    "Outcome": "answer",
    "Query": "compiler.pipeline",
    "schema": "compiler.schema",
    "Parameter": "runtime.parameters",
    **dict.fromkeys(["Model", "examples", "load"], "model"),
}

if not TYPE_CHECKING:

    def __getattr__(name):
        if name not in __all__:
            raise AttributeError(f"module 'uncertc' has no attribute {name!r}")
        home = import_module(f"uncertc.{_HOMES.get(name, 'runtime.errors')}")
        globals()[name] = found = getattr(home, "self_contained" if name == "schema" else name)
        return found

    def __dir__():
        return sorted({*globals(), *__all__})
