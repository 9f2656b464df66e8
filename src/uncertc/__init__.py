"""A compiler and solver for reasoning under uncertainty.

>>> import uncertc
>>> model = uncertc.load(uncertc.examples()["alarm"])
>>> round(model.solve("P(Burglary | JohnCalls, MaryCalls)").value["true"], 4)
0.2842
"""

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
