import pytest
from support import FIXTURES


@pytest.fixture
def edited(load):
    """Load a file of fixtures/networks with each `old` replaced by the `new` after it."""

    def edited(name, *changes):
        text = (FIXTURES / "networks" / name).read_text()
        for old, new in zip(changes[::2], changes[1::2], strict=True):
            assert old in text
            text = text.replace(old, new, 1)
        return load(text, name)

    return edited
