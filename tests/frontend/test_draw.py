"""Pictures: what they show of each kind, and that it is legible."""

import random

import numpy as np
import pytest
from matplotlib.patches import Ellipse, Polygon, Rectangle
from pictured import after, assert_legible, line, prose, shapes, words
from pictured import coarse as coarse
from support import FIXTURES, ROOT, child, example, model, network, raised

import uncertc
from uncertc.report.pictures import style

CALLS = {"JohnCalls": True, "MaryCalls": True}


@pytest.mark.parametrize("name", uncertc.examples())
def test_every_bundled_model_is_legible(name):
    bundled = example(name)
    one_of_each_goal = {query.text.partition("(")[0]: query for query in bundled.queries}
    for query in [None, *one_of_each_goal.values()]:
        picture = bundled.draw(query)
        assert_legible(picture)
        assert picture.title.startswith(bundled.title)
        assert "Not everything" not in prose(picture)


def test_posteriors_and_evidence():
    picture = example("alarm").draw(evidence=CALLS)
    assert after(picture, "Burglary", 4) == ["true", "0.2842", "false", "0.7158"]
    track, bar = (shapes(picture, Rectangle, fill)[0] for fill in (style.FAINT, style.BLUE))
    assert bar.get_width() / track.get_width() == pytest.approx(592242590 / 2084100239)
    assert len(shapes(picture, Rectangle, style.ORANGE)) == 2
    assert len(shapes(picture, Polygon, style.MUTED)) == 4  # the heads of the arrows


def test_the_conditions_of_a_query_reach_every_node():
    picture = example("alarm").draw("P(Burglary | do(Alarm = true))")
    assert after(picture, "Burglary", 2) == ["true", "0.001"]
    assert after(picture, "JohnCalls", 2) == ["true", "0.9"]
    assert "cut by do(…)" in words(picture)


def test_the_best_states_are_marked():
    picture = example("alarm").draw("MAP(* | MaryCalls)")
    assert words(picture).count("▸ false") == 4
    assert "▸ most probable together: 0.8062" in words(picture)


def test_a_variable_with_many_states_keeps_the_likeliest_and_is_listed_whole_if_asked():
    wide = network(X={"states": list("abcdefghij"), "p": ["0.01"] * 9 + ["0.91"]})
    assert after(wide.draw(), "j", 2) == ["0.91", "5 more"]
    assert "i" not in words(wide.draw()) and "i" in words(wide.draw("P(X)"))


def test_forty_variables_do_not_overlap():
    rng, variables = random.Random(5), {}
    for i in range(40):
        parents = rng.sample(list(variables), min(i, rng.randint(1, 3)))
        states = [f"state {'x' * rng.randint(0, 9)}{k}" for k in range(rng.randint(2, 4))]
        row = [f"1/{len(states)}"] * len(states)
        table = {"given": parents, "table": {"else": row}} if parents else {"p": row}
        variables[f"V{i}_{'W' * rng.randint(0, 14)}"] = {"states": states, **table}
    picture = network(**variables).draw()
    assert variables.keys() <= set(words(picture))
    assert_legible(picture)


def test_the_alarm_monitor_does_not_overlap(corpus):
    monitor = uncertc.load(corpus / "networks" / "alarm.bif.gz")
    picture = monitor.draw(evidence={"BP": "LOW"})
    assert monitor.variables.keys() <= set(words(picture))
    assert_legible(picture)


def test_a_large_network_shows_the_way_from_the_query_to_the_evidence():
    chain = network(X0={"p": 0.5}, **{f"X{i}": child(f"X{i - 1}", 0.9, 0.1) for i in range(1, 300)})
    picture = chain.draw("P(X100)", {"X125": True})
    assert {f"X{i}" for i in range(100, 126)} <= set(words(picture))
    assert after(picture, "X100", 2) == ["true", f"{(1 + 0.8**25) / 2:.4}"]
    assert "This shows 30 of the 300 variables" in prose(picture)


def test_an_influence_diagram_has_the_usual_shapes_and_its_policy():
    picture = example("boiler-inspection").draw()
    assert len(shapes(picture, Ellipse, style.PAPER)) == 3
    assert len(shapes(picture, Polygon, style.PALE_GREEN)) == 3
    assert after(picture, "Crack", 2) == ["none", "0.85"]
    assert after(picture, "Inspect", 3) == ["skip", "dye", "▸ ultrasound"]
    assert "Best expected utility: −12.87" in words(picture)
    assert "Act = reweld if Inspect = dye, Report = flaw" in words(picture)


def test_joint_tables_and_facts():
    assert after(example("toothache").draw(), "true, true, false", 1) == ["0.012"]
    picture = example("two-symptoms").draw("P(Cavity = true | Toothache, Catch)")
    track, sure, open_ = (
        shapes(picture, Rectangle, fill)[0].get_width()
        for fill in (style.FAINT, style.BLUE, style.MID_BLUE)
    )
    assert (sure / track, open_ / track) == pytest.approx((0.6, 0.4))
    assert after(picture, "P(Cavity | Catch)", 1) == ["0.75"]
    assert after(model("joint", variables={"A": {}}, facts=[]).draw(), "A", 1) == ["0 to 1"]


def test_belief_intervals():
    picture = example("flu").draw("Bel(flu, cold)")
    assert after(picture, "allergy", 1) == [f"{18 / 23:.4} to {20 / 23:.4}"]
    assert after(picture, "{flu, cold}", 1) == [f"{12 / 115:.4} to {25 / 115:.4}"]
    assert "Combined masses, with conflict 0.54" in words(picture)


def test_a_rule_graph():
    picture = example("measles").draw()
    assert after(picture, "measles", 1) == ["0.832"]
    assert "does not fire" not in words(picture)
    picture = example("measles").draw(evidence={"rash": -0.5})
    assert (after(picture, "rash", 1), after(picture, "measles", 1)) == (["−0.5"], ["0.4"])
    assert "does not fire" in words(picture)


def test_defaults_with_one_conclusion_are_told_apart():
    defaults = [{"if": "a", "then": "c"}, {"if": "b", "then": "c"}, {"then": "not c"}]
    picture = model("defaults", facts=["a"], defaults=defaults).draw()
    assert after(picture, "c", 1) == ["true in some, false in some"]
    assert after(picture, "b", 1) == ["unknown"]
    assert {"applied in some extensions", "not applied", "2. not c"} <= set(words(picture))


def test_beliefs_over_time_run_on_into_a_prediction():
    steps, rain = line(example("umbrella").draw("predict(Rain, 1)"))
    assert list(steps) == [1, 2, 3]
    assert rain == pytest.approx([9 / 11, 621 / 703, 4593 / 7030])


def test_a_path_and_its_evidence():
    picture = example("umbrella").draw("MAP(*)", {"Umbrella": [True, None, True, False, False]})
    path, seen = (axes.collections[0].get_array().tolist() for axes in picture.figure.axes)
    assert path == [[1, 1, 1, 0, 0], [0, 0, 0, 1, 1]]
    assert seen == [[1, 0, 1, 0, 0], [0, 0, 0, 1, 1]]


def test_a_kalman_band_is_two_deviations_wide():
    picture = example("cart").draw("smooth(position)")
    corners = picture.figure.axes[0].collections[0].get_paths()[0].vertices
    first = sorted({y for x, y in corners if x == 1})
    assert first == pytest.approx([41 / 4 - 2 * 0.5**0.5, 41 / 4 + 2 * 0.5**0.5])
    assert list(line(picture, colour=style.ORANGE)[1]) == [11, 19]


def test_a_long_log_is_binned_and_keeps_its_spike():
    seen = np.zeros(3_600, bool)
    seen[1_234] = True
    picture = example("umbrella").draw("filter(Rain)", {"Umbrella": seen})
    exact = example("umbrella").solve("filter(Rain)", {"Umbrella": seen}).value.arrays["true"]
    assert line(picture)[1] == pytest.approx(exact.reshape(360, 10).mean(1))
    corners = picture.figure.axes[0].collections[0].get_paths()[0].vertices
    assert corners[:, 1].max() == exact[1_234]
    assert "Each point is the mean of 10 steps" in prose(picture)
    assert_legible(picture)


def test_fuzzy_terms_sets_and_surface():
    picture = example("stopping-distance").draw()
    assert {"speed = 80 km/h", "moderate: 0.5714", "distance = 104.7 m"} <= set(words(picture))
    xs, degrees = line(picture, chart=2, colour=style.INK)
    assert np.interp([20, 70, 180], xs, degrees) == pytest.approx([0, 4 / 7, 1 / 4])
    assert "Control surface: distance (m)" in words(picture)


def test_a_response_curve_breaks_at_its_jump():
    """The maximum moves from 2 to 8 where (10 - wind) / 8 = (wind - 4) / 8."""
    winds, sailing = line(example("sailing").draw(), chart=1)
    assert winds[np.isnan(sailing)] == pytest.approx(7)
    assert set(sailing[winds < 6.99]) == {2} and set(sailing[winds > 7.01]) == {8}


def test_hedged_sets():
    heights, degrees = line(example("height").draw("degree(height is very tall)"), chart=1)
    assert degrees == pytest.approx(np.clip((heights - 180) / 10, 0, 1) ** 2)


def test_a_sugeno_system_without_ranges_takes_the_evidence_of_its_first_query():
    terms = {"low": {"points": [[0, 1], [10, 0]]}, "high": {"points": [[0, 0], [10, 1]]}}
    system = model(
        "fuzzy",
        inputs={"x": {"outside": "extend", "terms": terms}},
        outputs={"y": {"terms": {"one": {"value": "1"}, "twice": {"value": "2 * x"}}}},
        rules=["if x is low then y is one", "if x is high then y is twice"],
        queries=[{"ask": "crisp(y)", "evidence": {"x": 2}}],
    )
    picture = system.draw()
    assert "y = 1.6" in words(picture)
    assert after(picture, "rule 2: twice = 4", 1) == ["0.2"]
    assert picture.figure.axes[0].get_xlim() == pytest.approx((-1, 11), abs=0.1)


@pytest.mark.parametrize(
    ("source", "evidence", "code", "shown"),
    [
        (ROOT / "models/stopping-distance.yaml", {"road": None}, "missing-input", "long"),
        (ROOT / "models/maintenance.yaml", {"Action": None}, "missing-input", "Pump"),
        (ROOT / "models/prisoners.yaml", {"Condemned": "B"}, "impossible-evidence", "Named"),
        (FIXTURES / "refused/total-conflict.yaml", None, "total-conflict", "1"),
    ],
)
def test_without_numbers_the_structure_is_drawn_but_a_query_fails(source, evidence, code, shown):
    loaded = uncertc.load(source)
    picture = loaded.draw(evidence=evidence)
    assert shown in words(picture) and "Not everything can be worked out." in prose(picture)
    assert [warning.code for warning in picture.warnings] == [code]
    raised(code, loaded.draw, loaded.queries[-1], evidence)


def test_the_keys_of_a_wide_joint_table_stay_whole():
    table = {", ".join(["false"] * 9): "0.489", "else": "0.001"}
    picture = model("joint", variables={name: {} for name in "ABCDEFGHI"}, table=table).draw()
    assert after(picture, ", ".join(["false"] * 9), 2) == ["0.489", "481 more"]
    assert_legible(picture)
