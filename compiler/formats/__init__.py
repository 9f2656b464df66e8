"""Readers. Each turns a file's text into the same document, so there is one checker."""

import gzip
import zlib
from importlib import import_module
from pathlib import Path

from uncertc.compiler.document import Node, Source, quoted
from uncertc.compiler.problems import Problems
from uncertc.runtime import limits
from uncertc.runtime.errors import ModelError, Place

READERS = {  # by suffix; anything else is YAML
    ".bif": "networks.bif",
    **dict.fromkeys((".xml", ".bifxml", ".xbif", ".xmlbif"), "networks.xmlbif"),
    ".net": "networks.hugin",
    ".xdsl": "networks.xdsl",
    **dict.fromkeys((".dne", ".dnet"), "networks.netica"),
    ".uai": "networks.uai",
    ".fll": "fuzzy.fll",
    ".fis": "fuzzy.fis",
    ".fcl": "fuzzy.fcl",
}
_YAML_SUFFIXES = (".yaml", ".yml", ".json", "")


def read_file(path: Path, problems: Problems) -> Node:
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    reader = import_module(f"{__name__}.{READERS.get(suffix, 'yaml')}")
    is_guess = suffix not in (*READERS, *_YAML_SUFFIXES)
    try:
        document: Node = reader.read(read_source(path), problems)
    except ModelError as error:
        if is_guess and path.is_file():
            raise ModelError(*_no_format(path, suffix).diagnostics, *error.diagnostics) from None
        raise
    if is_guess and not isinstance(document.value, dict):
        raise _no_format(path, suffix)
    return document


def _no_format(path: Path, suffix: str) -> ModelError:
    message = (
        f"{quoted(suffix)} names no format, and the file is not a model in YAML. The other formats "
        f"are {', '.join(READERS)}."
    )
    return ModelError.of("unsupported", message, Place(str(path)))


def read_source(path: Path) -> Source:
    place, compressed = Place(str(path)), path.name.lower().endswith(".gz")
    try:
        with (gzip.open if compressed else open)(path, "rt", encoding="utf-8-sig") as file:
            text: str = file.read(limits.FILE_CHARACTERS + 1)
    except UnicodeDecodeError:
        raise ModelError.of(
            "unreadable-file", "The file is not UTF-8 text. Save it as UTF-8.", place
        ) from None
    except (OSError, EOFError, ValueError, zlib.error) as error:
        cause = getattr(error, "strerror", None) or error
        raise ModelError.of(
            "unreadable-file", f"The file cannot be read: {cause}.", place
        ) from None
    if len(text) > limits.FILE_CHARACTERS:
        message = (
            f"{'Unzipped, the' if compressed else 'The'} file is longer than the limit of "
            f"{limits.FILE_CHARACTERS:,} characters. If it holds cases or a log, give it to "
            "`score` or --data, which take any length."
        )
        raise ModelError.of("too-large", message, place)
    return Source(str(path), text)
