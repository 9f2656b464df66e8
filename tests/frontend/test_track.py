"""`uncertc track` and `model.track`."""

import json
import pickle
import random
import signal
import subprocess
import sys

import numpy as np
import pytest
from support import example, model, raised
from typer.testing import CliRunner

import uncertc
from uncertc.cli import app
from uncertc.runtime import limits
from uncertc.runtime.answers import numbers_in

UMBRELLA, CART = (str(uncertc.examples()[name]) for name in ("umbrella", "cart"))
RAIN = [9 / 11, 621 / 703]  # after one umbrella, and after two


def track(path, text, *options):
    result = CliRunner().invoke(app, ["track", path, *options], text, catch_exceptions=False)
    lines = result.stdout.splitlines()
    return result, list(map(json.loads, lines)) if "--json" in options else lines


def rain(lines):
    return [line["answers"][0]["value"]["Rain"]["true"] for line in lines if "answers" in line]


def lamp():
    """It stays as it is unless it is flipped, and is seen without error."""
    table = {"keep, true": 1, "keep, false": 0, "flip, true": 0, "flip, false": 1}
    given = ["previous.Action", "previous.On"]
    return model(
        "temporal",
        inputs={"Action": {"states": ["keep", "flip"]}},
        variables={"On": {"first": {"p": 0.5}, "given": given, "table": table}},
        utilities={"Light": {"given": ["On"], "table": {"true": 1, "false": 0}}},
    )


def random_temporal(rng):
    def rows(count, size):
        weights = ([rng.randint(1, 9) for _ in range(size)] for _ in range(count))
        return [[f"{w}/{sum(row)}" for w in row] for row in weights]

    found = model(
        "temporal",
        inputs={"A": {"states": ["u", "v"]}},
        variables={
            "X": {
                "states": ["a", "b", "c"],
                "first": {"p": rows(1, 3)[0]},
                "given": ["previous.X", "previous.A"],
                "table": rows(6, 3),
            },
            "Y": {"first": {"p": 0.3}, "given": ["previous.Y", "X"], "table": rows(6, 2)},
            "Z": {"given": ["Y", "A"], "table": rows(4, 2)},
            "N": {"given": ["X"], "normal": {s: {"mean": rng.random(), "sd": 1} for s in "abc"}},
        },
    )
    cells = {"A": "uv", "Y": [None, None, True], "Z": [None, True, False], "N": [None, -1.5, 2]}
    return found, {name: rng.choices(values, k=12) for name, values in cells.items()}


def random_kalman(rng):
    def matrix(rows, columns):
        return [[rng.randint(-9, 9) / 10 for _ in range(columns)] for _ in range(rows)]

    found = model(
        "kalman",
        state=["x", "y", "z"],
        sensors=["s", "t"],
        controls=["A"],
        first={"mean": matrix(1, 3)[0], "covariance": [1, 2, 3]},
        transition={"matrix": matrix(3, 3), "noise": [0.5, 0, 1], "control": matrix(3, 1)},
        observation={"matrix": matrix(2, 3), "noise": [[2, 1], [1, 2]]},
    )
    cells = {"A": [0, 1, -2.5], "s": [None, 0.25, 3], "t": [None, -1, 7.5]}
    return found, {name: rng.choices(values, k=12) for name, values in cells.items()}


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize("make", [random_temporal, random_kalman])
def test_track_equals_filter(make, seed):
    found, columns = make(random.Random(seed))
    filtered, tracker = found.solve("filter(*)", columns).value, found.track()
    for i in range(12):
        step = {name: column[i] for name, column in columns.items()}
        if make is random_kalman and seed % 2:
            step |= {"A": None, "previous.A": columns["A"][i - 1]}
        expected = (
            {n: s[i] for n, s in filtered.items()} if found.kind == "temporal" else filtered[i]
        )
        update = tracker.step(step)
        assert (update.step, list(update.answers[0].value)) == (i + 1, list(expected))
        np.testing.assert_allclose(
            numbers_in(update.answers[0].value), numbers_in(expected), rtol=1e-9, atol=1e-12
        )


def test_an_agent_gives_its_action_with_the_next_step():
    tracker = lamp().track()
    assert tracker.step({"previous.Action": "flip"}).best == "keep"  # a tie
    update = tracker.step({"On": False, "previous.Action": "keep", "Action": "keep"})
    assert (update.best, update.answers[1].value) == ("flip", {"keep": 0, "flip": 1})
    assert tracker.step({"Previous.action": update.best}).answers[0].value["On"]["true"] == 1


@pytest.mark.parametrize(
    ("step", "code"),
    [
        ({"On": False, "previous.Action": "keep"}, "impossible-evidence"),
        ({"On": True}, "missing-input"),
        ({"On": "dim"}, "unknown-name"),
        ({"Off": True}, "unknown-name"),
        ({"previous.On": True}, "unknown-name"),
        ({"On": True, "on": True}, "duplicate-key"),
        ({"step": 1}, "bad-table"),
        ({"step": 10**6}, "too-large"),
        (["On"], "bad-option"),
    ],
)
def test_a_bad_step_changes_nothing(step, code):
    tracker = lamp().track()
    tracker.step({"On": True})
    raised(code, tracker.step, step)
    update = tracker.step({"previous.Action": "flip"})
    assert (update.step, update.answers[0].value["On"]["false"]) == (2, 1)


def test_parameters_are_set_by_the_call_or_by_the_first_step():
    def variance(tracker, **step):
        return tracker.step(step).answers[0].value["variance"]

    tracker = example("cart").track("filter(position)")
    assert variance(tracker, gps=0, push=0, r=2) == pytest.approx(1)
    raised("bad-table", variance, tracker, gps=0, r=3)
    assert variance(tracker, gps=0) == pytest.approx(1)
    fixed = example("cart").track("filter(position)", set={"r": 6})
    assert variance(fixed, gps=0, r=2) == pytest.approx(1.5)


@pytest.mark.parametrize(
    ("name", "step"), [("umbrella", {"Umbrella": 1}), ("cart", {"gps": 1, "push": 0})]
)
def test_a_tracker_does_not_grow_and_can_be_saved(name, step):
    tracker, sizes = example(name).track(), []
    for _ in range(2):
        for _ in range(300):
            tracker.step(step)
        sizes.append(len(saved := pickle.dumps(tracker)))
    assert sizes[1] < sizes[0] + 100
    assert pickle.loads(saved).step(step).answers[0].value == tracker.step(step).answers[0].value


@pytest.mark.parametrize(
    "text",
    [
        "Umbrella\ntrue\ntrue",
        "\ufeff# today\r\n\r\nday\tumbrella\r\n\r\nmon\t yes\r\ntue\t1\r\n\r\n",
        "A title\nstep;Umbrella\n1;T\n;\n2;T\n",
        '\n{"Umbrella": true}\n\n{"step": 2, "umbrella": 1, "Rain": NaN}\n',
    ],
)
def test_forms_of_input(text):
    result, lines = track(UMBRELLA, text, "--json")
    assert (result.exit_code, rain(lines)) == (0, pytest.approx(RAIN))


@pytest.mark.parametrize(
    "text",
    ["Umbrella\nyes\n\nno\n", "step,Umbrella\n1,yes\n3,no\n", '{"Umbrella":1}\n{}\n{"Umbrella":0}'],
)
def test_gaps(text):
    prior = 0.5 + (9 / 11 - 0.5) * 0.4**2
    last = track(UMBRELLA, text, "--json")[1][-1]
    assert (last["step"], rain([last])) == (3, pytest.approx([prior / (prior + 8 * (1 - prior))]))


@pytest.mark.parametrize(
    ("good", "bad"),
    [
        *(("true", bad) for bad in (b"maybe", b"true,true", b'"true', b"\xff", b"long")),
        *(
            ('{"Umbrella": true}', bad)
            for bad in (
                b"{Umbrella",
                b"[true]",
                b'{"Umbrela": true}',
                b'{"Umbrella": true, "Umbrella": false}',
                b'{"Umbrella": {"a": 1}}',
                b'{"Umbrella": {"likelihood": 1}}',
                b'{"Umbrella": [[]]}',
                b'{"Umbrella": []}',
                b'{"stay": [1]}',
                b'{"step": null}',
                b"deep",
            )
        ),
    ],
)
def test_a_bad_line_is_reported_and_passed_over(good, bad):
    bad = {b"long": b"x" * 3 * limits.LINE_CHARACTERS, b"deep": b"[" * 100_000}.get(bad, bad)
    first = b"Umbrella" if good == "true" else b""
    result, lines = track(
        UMBRELLA, b"\n".join([first, good.encode(), bad, good.encode()]), "--json"
    )
    assert (result.exit_code, rain(lines)) == (1, pytest.approx(RAIN))
    assert lines[1]["errors"][0]["line"] == 3 and result.stderr.startswith("<stdin>:3:")


def test_what_no_line_could_mend_ends_the_command():
    for result, _ in (
        track(UMBRELLA, "Umbrella\ntrue\ntrue\n", "-q", "smooth(Rain)"),
        track(UMBRELLA, "Umbrella,umbrella\n1,1\n"),
        track(UMBRELLA, "true\n" * 500),
    ):
        assert (result.exit_code, result.stdout, result.stderr.count("error[")) == (1, "", 1)
    assert track(str(uncertc.examples()["alarm"]), "")[0].exit_code == 2


def test_readable_lines():
    assert track(CART, "gps;push\n11,0;10\n19;\n")[1] == [
        "step 1  position: mean 10.67, variance 0.6667",
        "step 2  position: mean 19.62, variance 0.625",
    ]


@pytest.fixture
def agent():
    """A process that has answered its first line, with its input still open."""
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    call = [sys.executable, "-m", "uncertc", "track", UMBRELLA]
    with subprocess.Popen(call, bufsize=0, **pipes) as process:
        process.stdin.write(b"Umbrella\r\ntrue\r\n")
        assert b"0.8182" in process.stdout.readline()
        yield process


@pytest.mark.skipif(sys.platform == "win32", reason="needs signals")
def test_ctrl_c_ends_cleanly(agent):
    agent.send_signal(signal.SIGINT)
    assert (agent.stderr.read().strip(), agent.wait()) == (b"", -signal.SIGINT)


def test_a_closed_pipe_ends_cleanly(agent):
    agent.stdout.close()
    agent.stdin.write(b"true\n")
    assert (agent.stderr.read(), agent.wait()) == (b"", 141)


def test_an_input_that_no_line_can_supply_ends_the_run_unless_it_has_a_default():
    text = "gps,push\n11,10\n19,\n29,10\n40,10\n"
    result, lines = track(CART, text)
    assert (result.exit_code, len(lines), result.stderr.count("error[")) == (1, 2, 1)
    assert track(CART, text, "-e", "push=10")[1] == track(CART, text.replace(",\n", ",10\n"))[1]
    assert len(track(CART, "step,gps\n1,11\n2,1O\n3,29\n", "-e", "push=10")[1]) == 2


def test_a_point_after_decimal_commas_is_ambiguous():
    result, lines = track(CART, "gps;push\n11,5;10\n1.234;10\n")
    assert len(lines) == 1 and "could mean 1.234 or 1234" in result.stderr
