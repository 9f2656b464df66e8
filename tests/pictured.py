"""Reading a picture: its words, shapes and lines."""

import matplotlib
import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.text import Text

from uncertc.report.pictures import style


@pytest.fixture(autouse=True)
def coarse(monkeypatch):
    """For a module that imports this, a control surface is 81 answers and not 1,681."""
    monkeypatch.setattr("uncertc.report.pictures.kinds.surfaces.GRID", 8)


def labels(picture):
    return [text for text in picture.figure.findobj(Text) if text.get_visible() and text.get_text()]


def words(picture):
    return [text.get_text() for text in labels(picture)]


def prose(picture):
    return " ".join(words(picture))


def after(picture, name, count):
    found = words(picture)
    return found[found.index(name) + 1 :][:count]


def shapes(picture, kind, fill):
    wanted = matplotlib.colors.to_rgba(fill)
    return [x for x in picture.figure.artists if type(x) is kind and x.get_facecolor() == wanted]


def line(picture, chart=0, colour=style.BLUE):
    lines = picture.figure.axes[chart].lines
    return next(x for x in lines if x.get_color() == colour).get_xydata().T


def assert_legible(picture):
    """No two labels overlap, and none leaves the figure."""
    figure, texts = picture.figure, labels(picture)
    with style.styled():
        renderer = FigureCanvasAgg(figure).get_renderer()
        left, bottom, right, top = np.array(
            [x.get_window_extent(renderer).extents for x in texts]
        ).T
    assert min(left) > 0 and min(bottom) > 0
    assert max(right) < figure.bbox.x1 and max(top) < figure.bbox.y1
    across, up = left[:, None] < right, bottom[:, None] < top
    clashes = np.argwhere(np.triu(across & across.T & up & up.T, 1))
    assert [(texts[i].get_text(), texts[j].get_text()) for i, j in clashes] == []
