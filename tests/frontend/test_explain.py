"""`explain`, in every format and for every kind."""

import html
import json
import re
from html.parser import HTMLParser

import awkward
import pytest
import sympy
from markdown_it import MarkdownIt
from marking import mark, worth
from support import child, example, model, network
from typer.testing import CliRunner

import uncertc
from uncertc.cli import app
from uncertc.report import terminal
from uncertc.report.working import latex, text, typeset
from uncertc.report.working.digits import sharpened
from uncertc.runtime.derivation.notation import Quotient, Row, Script, joined, math
from uncertc.runtime.derivation.steps import equation

ALARM = str(uncertc.examples()["alarm"])
NUMBER = re.compile(r"(?<![\w.])-?\d[\d./]*(?:e[-+]\d+)?")
MARKDOWN = MarkdownIt("commonmark").enable("table")


def run(*arguments, status=0):
    result = CliRunner().invoke(app, [str(a) for a in arguments], catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


class Page(HTMLParser):
    def __init__(self, markup):
        super().__init__()
        self.tags, self.words = set(), ""
        self.feed(markup)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)

    def handle_data(self, data):
        self.words += data


def assert_balanced(document):
    body = re.sub(r"\\[\\{}$%]", "", document.partition(r"\begin{document}")[2])
    assert "%" not in body
    for paragraph in body.split("\n\n"):
        assert paragraph.count("{") == paragraph.count("}") and paragraph.count("$") % 2 == 0


@pytest.mark.parametrize("options", [{}, {"method": "symbolic"}], ids=str)
@pytest.mark.parametrize("name", uncertc.examples())
def test_every_bundled_query_explains_and_ends_in_its_answer(name, options):
    model = example(name)
    values = {name: parameter.value for name, parameter in model.parameters.items()}
    for query in model.queries:
        derivation, answer = model.explain(query, **options), model.solve(query, **options)
        assert derivation.blocks and derivation.answer.value == answer.value
        solved = terminal.answers("", [answer], terminal.Style())
        last = derivation.text().splitlines()[-1]
        if not options:
            shown = NUMBER.findall(last.rpartition(derivation.heading)[2])
            assert set(shown) <= set(NUMBER.findall(solved))
            assert shown or last.split()[-1].strip("{}") in solved
        else:
            mark(derivation, values)
        assert_balanced(derivation.latex())
        assert "<math" in derivation.html() and "### Answer" in derivation.markdown()


@pytest.mark.parametrize("name", uncertc.examples())
def test_fractions_add_up_exactly(name):
    model = example(name)
    for query in model.queries:
        derivation = model.explain(query, fractions=True)
        assert derivation.blocks
        mark(derivation)


@pytest.mark.parametrize("name", uncertc.examples())
def test_a_sampled_answer_explains_too(name):
    model = example(name)
    derivation = model.explain(model.queries[0], samples=32_000, seed=1)
    assert derivation.answer.value == model.solve(model.queries[0], samples=32_000, seed=1).value
    assert ("32,000 samples" in derivation.text()) == bool(derivation.answer.sampling)


def test_the_last_line():
    query = "P(Burglary = true | Alarm, Earthquake)"
    for options, value in [({}, "0.003268"), ({"free": "b"}, "95*b/(66*b + 29)")]:
        last = example("alarm").explain(query, **options).text().splitlines()[-1]
        assert last.strip() == f"{query} = {value}"


@pytest.fixture(scope="module", params=range(9))
def awkward_derivations(request):
    model, queries = list(awkward.models())[request.param]
    return [
        model.explain(q, **options) for q in queries for options in ({}, {"method": "symbolic"})
    ]


def test_names_stay_text(awkward_derivations):
    shown = "".join(derivation.text() for derivation in awkward_derivations)
    assert all(name in shown for name in awkward.NAMES)
    for derivation in awkward_derivations:
        names = [name for name in awkward.NAMES if name in derivation.text()]
        for markup in (derivation.html(), MARKDOWN.render(derivation.markdown())):
            page = Page(markup)
            assert not page.tags & {"b", "a", "script", "code"}
            assert all(name in page.words for name in names)
        assert "$x$" not in derivation.markdown()
        document = derivation.latex()
        assert_balanced(document)
        assert not any(raw in document for raw in ("<b>", "a_b", " & 50", "$x$", "[red]"))


def test_latex_escapes():
    assert latex.escaped(r"a_b & 50% $x$ [r] <b> \x{} ~^# --") == (
        r"a\_b \& 50\% \$x\$ {[}r{]} \textless{}b\textgreater{} \textbackslash{}x\{\} "
        r"\textasciitilde{}\textasciicircum{}\# -{}-"
    )


def test_control_characters_do_not_reach_the_terminal():
    derivation = network(**{"A\x1b[31m\nB": {"p": 0.5}}).explain()
    for document in (derivation.text(), derivation.markdown(), derivation.latex()):
        assert "\x1b" not in document and "\nB" not in document


def test_brackets_keep_the_meaning():
    x, half = sympy.Symbol("x"), sympy.Rational(1, 2)
    parts = {"−": math("−{}", 3), "sum": joined(" + ", [1, 2]), "formula": 1 - x, "half": half}
    parts |= {"negative": -2.5, "quotient": Quotient(3, 4), "product": 2 * x, "minus x": -x}
    values = [-3, 3, -6, half, -5 * half, 3 * half / 2, 14, -7]
    for a, left in zip(parts.values(), values, strict=True):
        assert worth(text.inline(Script(a, above=2)), {"x": sympy.Integer(7)}) == left**2
        for b, right in zip(parts.values(), values, strict=True):
            results = left + right, left - right, left * right, sympy.S(left) / right
            trees = [math(f"{{}} {sign} {{}}", a, b) for sign in "+−×/"] + [Quotient(a, b)]
            for tree, result in zip(trees, [*results, results[-1]], strict=True):
                assert worth(text.inline(tree), {"x": sympy.Integer(7)}) == result


@pytest.mark.parametrize(
    ("expression", "written"),
    [
        ("95*b/(66*b + 29)", r"\frac{95 \cdot b}{66 \cdot b + 29}"),
        ("-(1 - b)**2/3", r"{-} \frac{{( 1 - b )}^{2}}{3}"),
        ("b - 2*b*(1 - c)", r"b - 2 \cdot b \cdot ( 1 - c )"),
        ("1/sqrt(b) - log(b)", r"\frac{1}{\sqrt{b}} - \mathrm{ln} ( b )"),
    ],
)
def test_formulas_are_typeset(expression, written):
    assert latex.formula(sympy.sympify(expression)) == written


def test_a_sign_stays_with_its_number():
    run = typeset.laid_out(math("{} ± {}, {} − {}", -19.86, 0.34, sympy.exp(-2), 1))
    pieces = [text.inline(Row(tuple(piece))) for piece in typeset.phrases(run, 0)]
    assert pieces == ["-19.86±0.34,", "exp(-2)", "−", "1"]


def test_pieces_are_set_as_cases():
    b = sympy.Symbol("b")
    written = latex.formula(sympy.Piecewise((0, b < 1), (b, b < 2), (2, True)))
    assert written.replace(r"\displaystyle ", "") == (
        r"\begin{cases} 0 & \mathrm{if} ~ b < 1 \\[2ex] b & \mathrm{else} ~ \mathrm{if} ~ b < 2 "
        r"\\[2ex] 2 & \mathrm{otherwise} \end{cases}"
    )


def test_close_numbers_get_the_digits_that_a_step_turns_on():
    still = {"matrix": [[1]], "noise": [1]}
    first = {"mean": [5123456.1], "covariance": [1]}
    far = model(
        "kalman", state=["x"], sensors=["y"], first=first, transition=still, observation=still
    )
    assert "5123457.3 − 1 × 5123456.1 = 1.2" in far.explain(None, {"y": [5123457.3]}).text()
    rules = model("certainty", threshold=0.2, rules=[{"if": "a", "then": "b", "cf": 1}])
    assert (
        "0.20001, which is above the threshold of 0.2."
        in rules.explain(None, {"a": 0.20001}).text()
    )
    for tree, shown in [
        (math("max({}, {})", 1000.15, 1000.35), "max(1000.15, 1000.35)"),
        (math("1 − {}", 0.9984216), "1 − 0.99842"),
        (math("{} − {}", 0.1 + 0.2, 0.3), "0.3 − 0.3"),
        (math("{} × {}", 0.94002, 0.94001), "0.94 × 0.94"),
    ]:
        assert text.inline(sharpened(equation(tree, 0)).sides[0]) == shown


def test_an_expected_utility_names_its_evidence():
    known = {"Inspect": "dye", "Report": "flaw"}
    shown = example("boiler-inspection").explain("EU(Act)", known).text()
    assert "P(Leak | Act, evidence)" in shown
    assert "max(15, 610, 830, -440.1) = 830" in example("airport").explain("EU(Leave)").text()


def test_our_letters_are_not_the_authors_names():
    clashing = network(Q={"p": 0.3}, X=child("Q", 0.9, 0.2))
    assert "Let E be the truth of Q = true" in clashing.explain("P(Q = true)").text()
    assert "P(V | Q = true)" in clashing.explain("P(*)", {"Q": True}).text()
    assert "m_1(X) × m_2(Y)" in example("two-experts").explain("m(*)").text()


def test_no_latex_table_is_taller_than_a_page():
    states = [f"s{i}" for i in range(58)]
    wide = network(A={"states": states, "p": ["1/58"] * 58})
    answer = wide.explain("P(A)", fractions=True).latex().partition("{Answer}")[2]
    assert [part.count(r"\frac") for part in answer.split(r"\toprule")[1:]] == [16, 16, 16, 10]


def test_long_names_can_break_in_latex():
    names = [f"a_name_that_some_tool_has_exported_{i}" for i in range(3)]
    assert latex.formula(names[0]).count(r"\allowbreak") == 7
    assert latex.escaped(names[0]).count(r"\allowbreak") == 7
    assert latex.formula(math("∑_{}", joined(", ", names))).count(r" \\ ") == 2


@pytest.mark.parametrize(
    ("suffix", "start"),
    [
        (".txt", "Burglar"),
        (".MD", "# Burglar"),
        (".tex", r"\documentclass"),
        (".html", "<!doctype"),
    ],
)
def test_the_suffix_chooses_the_format(suffix, start, tmp_path):
    out = tmp_path / f"alarm{suffix}"
    assert run("explain", ALARM, "-q", "P(Alarm)", "-o", out).output == ""
    assert out.read_text("utf-8").startswith(start)


def test_json_has_the_answers_and_the_document():
    found = json.loads(run("explain", ALARM, "-q", "P(Burglary)", "-f", "md", "--json").stdout)
    assert found["answers"][0]["value"]["true"] == pytest.approx(0.001)
    assert found["format"] == "markdown" and found["document"].startswith("# Burglar alarm")


def test_a_failure_leaves_files_as_they_were(tmp_path):
    out, source = tmp_path / "old.md", tmp_path / "alarm.yaml"
    out.write_text("kept")
    source.write_text(original := uncertc.examples()["alarm"].read_text())
    assert "Burglary" in run("explain", ALARM, "-q", "P(Burglery)", "-o", out, status=1).stderr
    assert "overwrite" in run("explain", source, "-o", source, status=2).stderr
    assert "draw" in run("explain", ALARM, "-o", tmp_path / "a.pdf", status=2).stderr
    assert "latex" in run("explain", ALARM, "--format", "latx", status=2).stderr
    assert "unwritable" in run("explain", ALARM, "-o", tmp_path / "no" / "a.md", status=1).stderr
    assert (out.read_text(), source.read_text()) == ("kept", original)
    assert len(list(tmp_path.iterdir())) == 2


def test_notebooks_show_models_answers_and_derivations():
    model = example("alarm")
    assert "<img" in model._repr_html_() and "prior of a burglary" in model._repr_html_()
    assert "0.2842" in model.solve("P(Burglary | JohnCalls, MaryCalls)")._repr_html_()
    bundle = model.explain("P(Alarm)")._repr_mimebundle_(include=None, exclude=None)
    assert "Sum out" in html.unescape(bundle["text/html"]) and "$$" in bundle["text/markdown"]


def test_check_counts_independent_numbers():
    assert "10 independent numbers, against 31" in run("check", ALARM).output
    (found,) = json.loads(run("check", ALARM, "--json").stdout)["models"]
    assert (found["arcs"], found["independent_numbers"], found["joint_numbers"]) == (4, 10, 31)
    assert found["cost"]["largest_cells"] == 8
