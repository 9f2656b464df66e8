"""Each fuzzy tool's shapes and formulas, by their degree at one point."""

import decimal
import math

import pytest


def logistic(u):
    return 1 / (1 + math.exp(-u))


WRAPPERS = {
    "fll": "InputVariable: v\nterm: t {}",
    "fis": "[System]\n[Input1]\nName='v'\nRange=[0 9]\nMF1='t':{}",
    "octave.fis": "[System]\nVersion=1.0\n[Input1]\nName='v'\nRange=[0 9]\nMF1='t':{}",
    "fcl": "FUNCTION_BLOCK VAR_INPUT v: REAL; END_VAR FUZZIFY v TERM t := {}; END_FUZZIFY "
    "END_FUNCTION_BLOCK",
}
AT_THREE = [
    ("fll", "Gaussian 5 2", math.exp(-0.5)),
    ("fis", "'gaussmf',[2 5]", math.exp(-0.5)),
    ("fis", "'gaussmf',[-2, 5, 0, 0]", math.exp(-0.5)),
    ("fcl", "GAUSS 5 2", math.exp(-0.5)),
    ("fll", "Bell 7 2 1.5", 1 / 9),
    ("fis", "'gbellmf',[2 1.5 7]", 1 / 9),
    ("fcl", "GBELL 2 1.5 7", 1 / 9),
    ("fll", "Sigmoid 1 -2", logistic(-4)),
    ("fis", "'sigmf',[-2 1]", logistic(-4)),
    ("fcl", "SIGM -2 1", logistic(-4)),
    ("fll", "GaussianProduct 5 2 2 4", math.exp(-0.5 - 1 / 32)),
    ("fis", "'gauss2mf',[2 5 4 2]", math.exp(-0.5 - 1 / 32)),
    ("fcl", "GAUSS2 0 9 2 4", math.exp(-1 / 32)),
    ("fll", "SigmoidProduct 1 2 -0.5 5", logistic(4) * logistic(1)),
    ("fis", "'psigmf',[2 1 -0.5 5]", logistic(4) * logistic(1)),
    ("fll", "SigmoidDifference 5 0.5 2 1", logistic(4) - logistic(-1)),
    ("fis", "'dsigmf',[0.5 5 2 1]", logistic(4) - logistic(-1)),
    ("octave.fis", "'dsigmf',[0.5 5 2 1]", 0),
    ("fcl", "DSIGM 0.5 5 2 1", 0),
    ("fcl", "DSIGM 2 1 0.5 5", logistic(4) - logistic(-1)),
    ("fll", "Cosine 4 6", 0.75),
    ("fcl", "COSINE 3 4", 0.75),
    ("fll", "Spike 4 5", math.exp(-2)),
    ("fll", "Concave 5 6", 0.25),
    ("fll", "Arc 1 6", 0.8),
    ("fll", "SemiEllipse 11 1", 0.8),
    ("fll", "PiShape 2 6 7 9", 0.125),
    ("fis", "'zmf',[2 6]", 0.875),
    ("fis", "'smf',[2 6]", 0.125),
    ("fis", "'linzmf',[4 4]", 1),
    ("fis", "'trapmf',[-Inf -Inf 2 6]", 0.75),
    ("fll", "Triangle -inf 4 6 0.5", 0.5),
    ("fll", "Rectangle -inf inf", 1),
    ("fll", "Binary 3 -inf", 1),
    ("fll", "Binary 4 inf", 0),
    ("fll", "Constant 0.3", 0.3),
    ("fcl", "3", 1),
    ("fcl", "0.3", 0),
    ("fcl", "SINGLETONS (1, 1) (3, 0.4)", 0.4),
    ("fll", "Function (x + v) / 10", 0.6),
    ("fll", "Function ~1^2 / (x - (1 - 2))", 0.25),
    ("fll", "Function 1 + .-0.5^2", 0.75),
    ("fll", "Function 2 * 4 % x / (2 * 2)", 0.5),
    ("fll", "Function (x - 3 or x and !0) / 2", 0.5),
    ("fll", "Function log1p(x - 2) * fabs(cos(pi))", math.log(2)),
]


@pytest.mark.parametrize(("suffix", "term", "degree"), AT_THREE)
def test_each_tool_has_its_own_order_of_numbers(load, suffix, term, degree):
    model = load(WRAPPERS[suffix].format(term), f"m.{suffix}")
    assert model.solve("degree(v is t)", {"v": 3}).value == pytest.approx(degree, abs=1e-12)


def test_a_doubled_width_ignores_the_callers_decimal_context(load):
    with decimal.localcontext(prec=1):
        model = load(WRAPPERS["fcl"].format("COSINE 7.5 8"), "m.fcl")
    assert model.solve("degree(v is t)", {"v": 3}).value == pytest.approx(0.25)
