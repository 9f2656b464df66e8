"""Pictures of large models, of a kind that has none of its own, and from several threads."""

import pickle
from concurrent.futures import ThreadPoolExecutor

import matplotlib
import pytest
from matplotlib.patches import Rectangle
from pictured import after, prose, shapes, words
from rows import counting
from support import example, grid, model, network

from uncertc.report.pictures import kinds, style
from uncertc.report.pictures.neighbourhood import nearest

STATES = [f"s{i}" for i in range(40)]
NEARLY_EVEN = {"states": STATES, "p": ["2/41"] + ["1/41"] * 39}


def test_many_small_shares_fill_the_room():
    picture = network(X=NEARLY_EVEN).draw("P(X)")
    widths = [bar.get_width() for bar in shapes(picture, Rectangle, style.BLUE)[-31:]]
    track = shapes(picture, Rectangle, style.FAINT)[-1].get_width()
    assert widths == pytest.approx([track] + [track / 2] * 30)
    assert "Answer (a full bar is 0.04878)" in words(picture)


def test_the_likeliest_of_many_states_is_dark():
    picture = model("temporal", variables={"X": NEARLY_EVEN}).draw("predict(X, 1)")
    shades = picture.figure.axes[0].collections[0].get_array().ravel().tolist()
    assert shades == pytest.approx([1] + [0.5] * 39)
    assert "up to 0.04878" in prose(picture)


def test_all_the_facts_of_a_large_rule_base_leave_room_for_rules():
    rules = [{"if": f"f{i}", "then": f"f{i + 1}", "cf": 1} for i in range(60)]
    picture = model("certainty", rules=rules).draw("CF(*)", {"f0": True})
    assert {"if f0", "then f1", "then f9"} <= set(words(picture))


def test_a_long_chain_that_is_observed_only_far_away():
    count = 20_000  # to walk back from each observation would be 200 million steps
    links = [(v, v + 1) for v in range(count - 1)]
    assert nearest(count, links, [0], range(100, count), "variables")[0] == list(range(30))


def test_bars_that_nobody_asked_for_do_not_take_long(monkeypatch):
    monkeypatch.setattr("uncertc.runtime.limits.UNASKED_MULTIPLY_ADDS", 100)
    picture = network(**grid(4)).draw("P(X0_0)")
    assert [warning.code for warning in picture.warnings] == ["too-large"]
    assert after(picture, "X0_0", 2) == ["true", "0.5"] and "X3_3" in words(picture)
    assert not network(**grid(4)).draw("P(*)").warnings


def test_a_tornado_tries_only_the_parameters_that_bear_on_the_answer():
    parameters = {f"p{i}": {"value": 0.5, "range": [0.2, 0.8]} for i in range(30)}
    coins = network(parameters, **{f"X{i}": {"p": f"p{i}"} for i in range(30)})
    with counting(coins) as solved:
        picture = coins.draw("range(P(X3 and X7))")
    assert after(picture, "p7: 0.2 to 0.8", 2) == ["0.1", "0.4"]
    assert "28 of the 30 parameters" in prose(picture) and len(solved) < 10


def test_a_kind_without_a_module_gets_bars_for_its_answer(monkeypatch):
    monkeypatch.setattr(kinds, "find_spec", lambda name: None)
    assert after(example("alarm").draw(), "Burglary · true", 1) == ["0.001"]
    assert "0.002" in words(example("alarm").draw("P(Earthquake = true)"))


def test_threads_draw_the_same_bytes_and_leave_the_settings_alone():
    models, before = [example("prisoners"), example("umbrella")], matplotlib.rcParams.copy()
    alone = [each.draw().svg() for each in models]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda each: each.draw().svg(), models * 2)) == alone * 2
    assert dict.items(matplotlib.rcParams) == dict.items(before)


def test_a_picture_and_a_derivation_can_be_pickled():
    prisoners = example("prisoners")
    picture, derivation = prisoners.draw(), prisoners.explain()
    assert pickle.loads(pickle.dumps(picture)).svg() == picture.svg()
    assert pickle.loads(pickle.dumps(derivation)).text() == derivation.text()
