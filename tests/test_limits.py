"""Past a limit the refusal is quick, names the limit and says what to try."""

import gzip
from itertools import product
from pathlib import Path

import pytest
from capped import capped
from support import network, raised

import uncertc
from uncertc.runtime import limits

HEAD = "uncertc: 1\nkind: network\n"
DEEP = 50_000
VALUES = f"limit of {limits.DOCUMENT_VALUES:,} values"


def names(count):
    return ", ".join(f"X{i}" for i in range(count))


def coins(count):
    return HEAD + "variables:\n" + "".join(f"  X{i}: {{p: 0.5}}\n" for i in range(count))


def chance(text, parameters="{}"):
    return f"{HEAD}parameters: {parameters}\nvariables:\n  A:\n    p: {text}\n"


def levels(first, template, count=60):
    """Each is made of the one before, for which `template` has a `@`."""
    later = (f"a{i}: &a{i} {template.replace('@', f'*a{i - 1}')}\n" for i in range(1, count))
    return f"a0: &a0 {first}\n" + "".join(later)


def derived(first, template, count):
    later = {f"a{i}": template.replace("@", f"a{i - 1}") for i in range(1, count)}
    return {"a0": first, **later}


def refusal(*arguments):
    """The message, from a process that is held to a gigabyte and to seconds."""
    done = capped(*arguments)
    assert (done.returncode, done.stdout) == (1, ""), done.stderr
    assert "Traceback" not in done.stderr
    return " ".join(done.stderr.split())


BOMBS = {
    "brackets": ("a: " + "[" * DEEP + "]" * DEEP, "limit of 100 levels", "not closed"),
    "expression": (chance("(" * DEEP + "1" + ")" * DEEP), "limit of 100 levels", "as parameters"),
    "query": (
        f"{coins(1)}queries:\n- P({'(' * DEEP}X0{')' * DEEP})",
        "limit of 100 levels",
        "as variables",
    ),
    "aliases": (levels("[x]", "[@, @]"), VALUES, "Shorten tables"),
    "merges": (levels("{x: 1}", "{<<: [@, @]}"), VALUES, "Shorten tables"),
    "power": (chance("0.5 ^ (9 ^ 9 ^ 9 ^ 9)"), "limit of 200,000 bits", "smaller power"),
    "joint": (f"{coins(60)}queries:\n- P({names(60)})", "limit is 1,048,576", "P(*) gives"),
    "version": ("uncertc: 2\nkind: network\n", "reads format 1, not '2'", "Upgrade"),
    "empty": ("", "is empty", "uncertc new"),
}


@pytest.mark.parametrize(("text", "limit", "advice"), BOMBS.values(), ids=BOMBS)
def test_the_command_refuses(tmp_path, text, limit, advice):
    (path := tmp_path / "model.yaml").write_text(text)
    message = refusal("solve", path)
    assert limit in message and advice in message


def test_a_file_that_unzips_to_too_much(tmp_path):
    (path := tmp_path / "model.yaml.gz").write_bytes(gzip.compress(b" " * (1 << 20)) * 4096)
    message = refusal("solve", path)
    assert f"limit of {limits.FILE_CHARACTERS:,} characters" in message and "--data" in message


def test_runaway_symbolic_growth(tmp_path):
    (path := tmp_path / "model.yaml").write_text(chance("a59", derived(0.5, "2 * @ * (1 - @)", 60)))
    message = refusal("solve", path, "--method", "symbolic")
    assert f"{limits.FORMULA_TERMS:,} terms" in message and "--set" in message


def test_a_runaway_degree(tmp_path):
    (path := tmp_path / "model.yaml").write_text(chance("a59", derived(1, "@ * @", 60)))
    message = refusal("solve", path, "--method", "symbolic")
    assert f"limit of {limits.FORMULA_DEGREE:,}" in message and "--set" in message


@pytest.mark.skipif(not Path("/dev/zero").exists(), reason="this system has no endless file")
def test_a_table_with_no_end():
    message = refusal("score", uncertc.examples()["alarm"], "/dev/zero")
    assert f"limit of {limits.ROW_CHARACTERS:,} characters" in message


@pytest.mark.parametrize(
    "text",
    [
        levels("[x]", "[@]", 2000),
        chance("-" * 500 + "1"),
        chance("2 ^ " * 500 + "1"),
        chance("1+" * limits.EXPRESSION_TOKENS + "1"),
        coins(1) + f"  Y: {{is: {'not ' * 500}X0}}\n",
        coins(1) + f"  Y: {{is: {'X0 -> ' * 500}X0}}\n",
        coins(61) + f"  Y: {{given: [{names(61)}], table: {{else: 1}}}}\n",
        coins(40) + f"  Y: {{given: [{names(40)}], table: {{else: 1}}}}\n",
        coins(40) + f"  Y: {{given: [{names(40)}], normal: {{mean: 0, sd: 1}}}}\n",
        f"a: &a {'x * ' * 100_000}\nb: [{'*a, ' * 1000}]",
    ],
    ids=range(10),
)
def test_other_shapes_of_the_same(load, text):
    assert "limit" in str(raised("too-large", load, text))


def test_nesting_up_to_the_limit_is_solved():
    model = network(A={"p": "(" * 100 + "0.25" + ")" * 100}, B={"is": "not " * 99 + "A"})
    assert model.solve("P(B = true)").value == 0.75


def test_python_data_that_holds_itself():
    loop = {}
    loop["variables"] = loop
    raised("too-large", uncertc.load, loop)


def test_a_list_is_refused_before_its_end(load, monkeypatch):
    monkeypatch.setattr(limits, "DOCUMENT_VALUES", 100)
    (found,) = raised("too-large", load, "- x\n" * 1000).diagnostics
    assert found.line == 98  # the list itself counts as three


def test_a_key_counts_as_three(load, monkeypatch):
    monkeypatch.setattr(limits, "DOCUMENT_VALUES", 100)
    text = "".join(f"k{i}: x\n" for i in range(1000))
    assert raised("too-large", load, text).diagnostics[0].line == 25


def test_the_cells_of_all_tables_count_together(load, monkeypatch):
    monkeypatch.setattr(limits, "TABLE_CELLS", 64)
    tables = [f"  Y{i}: {{given: [{names(4)}], table: {{else: 0.25}}}}\n" for i in range(3)]
    assert load(coins(4) + "".join(tables[:2])).solve("P(Y1 = true)").value == 0.25
    assert "beside 64 in those before" in str(raised("too-large", load, coins(4) + "".join(tables)))


def test_numbers_that_grow_step_by_step():
    assert "200,000 bits" in str(
        raised("bad-number", network, derived(0.3, "@ * @", 60), A={"p": 1})
    )
    row = [f"1/{10**900 + i}" for i in range(99)]
    variable = {"states": list(range(100)), "p": [*row, "rest"]}
    assert "200,000 bits" in str(raised("bad-number", network, A=variable))


@pytest.mark.parametrize("text", ["a * b", "x ^ 900 * y ^ 500", "(2/3) ^ 900 * (5/7) ^ 500"])
def test_arithmetic_on_long_fractions_has_one_budget(monkeypatch, text):
    monkeypatch.setattr("uncertc.runtime.limits.BIT_OPERATIONS", 10**7)
    long = {"x": "2/3", "y": "5/7", "a": "x ^ 900", "b": "y ^ 500"}
    many = [f"C{i}" for i in range(30)]
    for parameters, variables in [
        (dict.fromkeys(many, text), {"A": {"p": 1}}),
        ({}, {name: {"p": text} for name in many}),
        ({}, {name: {"states": [1, 2, 3], "p": [*text.split(" * "), "rest"]} for name in many}),
    ]:
        (found,) = raised("too-large", network, long | parameters, **variables).diagnostics
        assert "limit of 10,000,000 operations" in found.message
    assert network(long | derived(0.5, "@ * 0.99", 300), A={"p": text}).kind == "network"


def test_a_chain_of_parameters_is_probed_once(monkeypatch):
    from uncertc.compiler.discrete import identities

    calls, evaluate = [], identities.evaluate
    monkeypatch.setattr(identities, "evaluate", lambda *args: calls.append(1) or evaluate(*args))
    rows = {f"B{i}": {"p": [f"a{i}", f"a{i + 1}"]} for i in range(100)}
    model = network(derived(0.25, "1 - @", 101), **rows)
    assert model.solve("P(B99 = true)").value == 0.75
    assert len(calls) < 10 * len(rows)


@pytest.mark.parametrize("slip", ["Varaible_{}", "Variable{}", "Variable_{}x"])
def test_suggestions_among_thousands_of_names(slip):
    variables = {f"Variable_{i}": {"p": 0.5} for i in range(1000, 2500)}
    variables["Y"] = {"is": " and ".join(slip.format(i) for i in (1007, 1777, 2499))}
    found = raised("unknown-name", network, **variables).diagnostics
    assert [d.suggestion for d in found] == [f"Variable_{i}" for i in (1007, 1777, 2499)]


@pytest.mark.parametrize(
    "text",
    [
        coins(1) + "".join(f"key{i}: 1\n" for i in range(5000)),
        coins(1)
        + f"  A: &a {{states: [{'[], ' * 1000}]}}\n"
        + "".join(f"  B{i}: *a\n" for i in range(900)),
    ],
    ids=["keys", "types"],
)
def test_errors_stop_at_a_hundred(load, text):
    with pytest.raises(uncertc.ModelError) as caught:
        load(text)
    assert len(caught.value.diagnostics) == limits.REPORTED_ERRORS


def test_an_expectation_with_many_loosely_spelt_keys(load):
    keys = [",".join(key) for key in product("tf", repeat=10)]
    expect = "".join(f"    {key}: {'0' if key == keys[5] else '1/1024'}\n" for key in keys)
    (outcome,) = load(f"{coins(10)}queries:\n- ask: P({names(10)})\n  expect:\n{expect}").test()
    (wrong,) = outcome.mismatches
    assert wrong.path == ("true, " * 7 + "false, true, false",)
