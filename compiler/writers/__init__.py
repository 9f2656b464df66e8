"""Writers. Each turns a compiled model into the text of one format, and says what that changed."""

from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

from uncertc.compiler.document import quoted
from uncertc.compiler.formats import READERS
from uncertc.compiler.pipeline import Compiled
from uncertc.runtime.errors import UsageError
from uncertc.runtime.parameters import Binding

WRITERS = {  # by suffix
    **dict.fromkeys((".yaml", ".yml"), "yaml"),
    ".bif": "networks.bif",
    **dict.fromkeys((".xmlbif", ".bifxml", ".xbif", ".xml"), "networks.xmlbif"),
    ".net": "networks.hugin",
    ".xdsl": "networks.xdsl",
    ".uai": "networks.uai",
    ".fll": "fuzzy.fll",
    ".fis": "fuzzy.fis",
}


class Written(NamedTuple):
    text: str
    notes: Sequence[str] = ()
    evidence: str | None = None  # for a format that keeps it in a second file; empty if it has none


def writer_for(path: Path) -> str:
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    if suffix not in WRITERS:
        cause = "is in a format that is only read" if suffix in READERS else "names no format"
        message = (
            f"{quoted(path.name)} {cause}. End it in one of {', '.join(WRITERS)}, and add .gz to "
            "compress it."
        )
        raise UsageError.of("bad-option", message)
    return WRITERS[suffix]


def write(writer: str, compiled: Compiled, binding: Binding) -> Written:
    written: Written = import_module(f"{__name__}.{writer}").write(compiled, binding)
    return written
