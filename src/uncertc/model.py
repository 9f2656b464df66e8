"""A loaded model: the Python front door."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

from uncertc import models
from uncertc.answering import Answering
from uncertc.compiler.pipeline import Query, compile_model
from uncertc.options import Options, seeded
from uncertc.runtime.derivation.steps import Working
from uncertc.runtime.errors import (
    Diagnostic,
    ModelError,
    QueryError,
    UncertcError,
    UsageError,
)

if TYPE_CHECKING:
    from uncertc.derivation import Derivation
    from uncertc.differences import Difference
    from uncertc.fitting import Fit, Progress
    from uncertc.report.pictures import Picture
    from uncertc.runtime.discrete.structure import Structure
    from uncertc.scoring import Request
    from uncertc.tracker import Tracker

TOLERANCE = 1e-9  # how far an answer may move before `diff` says that it has


def load(source: str | os.PathLike[str] | Mapping[str, Any]) -> "Model":
    """Compile a model from a dict, or from a file in YAML or an imported format, gzipped or not.

    Raises a ModelError with every fault that was found.
    """
    return Model(compile_model(source))


def examples() -> dict[str, Path]:
    """The files of the bundled models, by name."""
    return {path.stem: path for path in sorted(Path(models.__file__).parent.glob("*.yaml"))}


class Model(Answering):
    """A compiled model. It never changes, and keeps the plans of the questions asked of it."""

    def _repr_html_(self) -> str:
        from uncertc.report.notebook import model_html

        return model_html(self)

    def explain(
        self,
        query: str | Query | None = None,
        evidence: Mapping[Any, Any] | None = None,
        **options: Unpack[Options],
    ) -> "Derivation":
        """Answer one query as `solve` does, and keep the steps that led to the answer."""
        from uncertc.derivation import Derivation

        working: Working = []
        return Derivation(self._answer(query, evidence, options, working), working)

    def report(
        self,
        queries: str | Iterable[str] | None = None,
        evidence: Mapping[Any, Any] | None = None,
        **options: Unpack[Options],
    ) -> str:
        """An HTML page with the model, its pictures, and each answer with its derivation."""
        from uncertc.report.page import deriver, page

        self._read_once(options)
        options = seeded(options, 0)
        derive = deriver(self, evidence, options)
        derived = [(query, derive(query)) for query in _listed(queries) or self.queries]
        return page(self, derived, evidence, options)

    def draw(
        self,
        query: str | Query | None = None,
        evidence: Mapping[Any, Any] | None = None,
        over: str | None = None,
        **options: Unpack[Options],
    ) -> "Picture":
        """A picture of the model or of an answer or, with `over`, its curve in that parameter."""
        from uncertc.report.pictures import draw

        return draw(self, query, evidence, over, **options)

    def convert(
        self,
        path: str | os.PathLike[str],
        order: Sequence[str] | None = None,
        set: Mapping[Any, Any] | None = None,
    ) -> list[str]:
        """Write the model in the format that the suffix names, and list what that changed."""
        from uncertc.converting import convert

        self._require_apart(path)
        binding = self.prepare(None, None, Options(set=set))[0].binding
        return convert(self.compiled, binding, path, order)

    def score(
        self,
        cases: Any,
        queries: str | Query | Iterable[str | Query] | None = None,
        evidence: Mapping[Any, Any] | None = None,
        *,
        id: str | None = None,
        output: Any = None,
        **options: Unpack[Options],
    ) -> Any:
        """Answer queries, by default `self.queries`, for each row of columns, a frame or files.

        It returns the same kind of thing, or a polars frame for files, with the reason for any
        missing answer under `error`. With `output` it writes that file, and returns a summary.
        """
        from uncertc.scoring import score

        self._require_apart(output)
        return score(self.score_request(queries, evidence, id, options), cases, output)

    def fit(
        self,
        data: Any,
        output: str | os.PathLike[str] | None = None,
        *,
        prior: float = 1.0,
        id: str | None = None,
        shared: bool = False,
        skip_bad_rows: bool = False,
        iterations: int = 500,
        tolerance: float = 1e-8,
        restarts: int | None = None,
        seed: int = 0,
        set: Mapping[Any, Any] | None = None,
        threads: int | None = None,
        memory: int | str | None = None,
        progress: "Callable[[Progress], None] | None" = None,
        warn: Callable[[Iterable[Diagnostic]], None] | None = None,
    ) -> "Fit":
        """Learn the tables from a file, a frame or columns. The result has the new `model`.

        With `output` it is written to that file too.
        """
        from uncertc.fitting import Call, Method, fit

        self._require_apart(output)
        settings = self.prepare(None, None, Options(set=set, threads=threads, memory=memory))[0]
        call = Call(settings, output, id, shared, skip_bad_rows, progress, warn)
        return fit(self.compiled, data, Method(prior, iterations, tolerance, restarts, seed), call)

    def check(
        self, evidence: Mapping[Any, Any] | None = None, **options: Unpack[Options]
    ) -> list[Diagnostic]:
        """Raise if this evidence or these options do not fit the model, without solving it.

        Returns warnings of parts that are unused or can never apply.
        """
        from uncertc.compiler.doubts import doubts

        binding = self.prepare(None, evidence, options)[0].binding
        self.compiled.solver.check(binding)
        return doubts(self.compiled, binding)

    def structure(
        self, evidence: Mapping[Any, Any] | None = None, plan: bool = True
    ) -> "Structure | None":
        """The size of a network or a joint table and, with `plan`, the cost of solving it."""
        from uncertc.runtime.discrete.structure import structure_of

        if (found := structure_of(self.runtime)) is None or not plan:
            return found
        query = self.compiled.language.default_query
        try:
            return found._replace(query=query, cost=self.cost(query, evidence))
        except UncertcError as error:
            return found._replace(query=query, cost=error.diagnostics[0].message)

    def diff(
        self,
        new: "Model",
        queries: str | Iterable[str] | None = None,
        evidence: Mapping[Any, Any] | None = None,
        *,
        tolerance: float = TOLERANCE,
        set: Mapping[Any, Any] | None = None,
        data: Any = None,
    ) -> "Difference":
        """What `new` changes, and how the exact answers to the queries of both move."""
        from uncertc.differences.comparing import compare

        both, options = (self.compiled, new.compiled), Options(set=set, data=data)
        return compare((self, new), both, _listed(queries), evidence or {}, tolerance, options)

    def track(
        self,
        queries: str | Iterable[str] | None = None,
        evidence: Mapping[Any, Any] | None = None,
        *,
        set: Mapping[Any, Any] | None = None,
    ) -> "Tracker":
        """Follow a temporal or Kalman model one step at a time, without the model's own evidence.

        `evidence` has one value for each name, which holds at every step that leaves it out.
        """
        from uncertc.tracker import Tracker

        language = self._sequential("track")
        texts = _listed(queries or language.tracked)
        calls = [self.prepare(text, None, Options(set=set)) for text in texts]
        asked, fixed = [call[1] for call in calls], list(map(str, set or ()))
        binding, once = calls[0][0].binding, {k: [v] for k, v in (evidence or {}).items()}
        try:
            standing = self._reader.evidence(once, binding)
        except ModelError as error:
            raise QueryError(*error.diagnostics) from None
        return Tracker(language, self.compiled.solver, asked, binding, fixed, standing)

    def score_request(
        self, queries: Any, evidence: Mapping[Any, Any] | None, id: str | None, options: Options
    ) -> "Request":
        """A call of `score`, checked. A cluster's workers make their own."""
        from uncertc.scoring import Request

        if options.get("data") is not None:
            raise UsageError.of("bad-option", "score takes no `data`: its cases are the log.")
        options = options and seeded(options)
        texts = _listed(queries) or self.queries
        calls = [self.prepare(text, evidence, options) for text in texts]
        asked, given = [call[1:] for call in calls], {} if evidence is None else evidence
        return Request(self.compiled, self._reader, calls[0][0], asked, given, options, id)

    def _require_apart(self, output: Any) -> None:
        from uncertc.files import require_apart

        if (source := self.compiled.document.source) and isinstance(output, str | os.PathLike):
            require_apart(os.fspath(output), source.file)


def _listed(queries: Any) -> list[Any]:
    """None, one or several. Whatever is not a query is left for its reader to refuse."""
    if queries is None:
        return []
    single = isinstance(queries, str | Query) or not isinstance(queries, Iterable)
    return [queries] if single else list(queries)
