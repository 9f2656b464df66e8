"""`Model.score` on lists, arrays and frames."""

import random

import numpy as np
import pandas as pd
import polars as pl
import pytest
from support import example

from uncertc.compiler.coding import coded

BOTH_CALL, JOHN_CALLS = 0.2841718353643929, 0.016283729946769937
CALLS = ["true", None, "false", "true"] * 200
FORMS = {
    "list": CALLS,
    "tuple": tuple(CALLS),
    "objects": np.array(CALLS, object),
    "text": np.array([call or "" for call in CALLS]),
    "apart": np.array([call or "NA" for call in CALLS]).tolist(),
    "floats": np.array([1, np.nan, 0, 1] * 200),
    "masked": np.ma.array([True, True, False, True] * 200, mask=[0, 1, 0, 0] * 200),
    "pandas": pd.Series(CALLS),
    "pandas string": pd.Series(CALLS, dtype="string"),
    "pandas category": pd.Series(CALLS, dtype=pd.CategoricalDtype(["unused", "false", "true"])),
    "pandas boolean": pd.Series([True, None, False, True] * 200, dtype="boolean"),
    "pandas integer": pd.Series([1, None, 0, 1] * 200, dtype="Int64"),
    "polars": pl.Series("^a$", CALLS),
    "polars category": pl.Series(CALLS, dtype=pl.Categorical),
    "polars enum": pl.Series(CALLS, dtype=pl.Enum(["unused", "false", "true"])),
    "polars boolean": pl.Series([True, None, False, True] * 200),
    "polars integer": pl.Series([1, None, 0, 1] * 200),
}


@pytest.mark.parametrize("form", FORMS)
def test_a_column_in_any_form(form):
    scored = example("alarm").score({"JohnCalls": FORMS[form]}, "P(Burglary)")
    silent = 0.001 * (1 - 0.849017) / (1 - 0.0521389757)
    assert scored["Burglary=true"] == pytest.approx([JOHN_CALLS, 0.001, silent, JOHN_CALLS] * 200)
    assert not scored["error"].any()


@pytest.mark.parametrize("seed", range(12))
def test_codes_lead_back_to_the_entries(seed):
    rng = random.Random(seed)
    letters = rng.choice(["ab", "aé", "a語", "a😀"])
    words = [
        "".join(rng.choices(letters, k=rng.randrange(20))) for _ in range(rng.choice([1, 5, 40]))
    ]
    column = rng.choices(words, k=rng.choice([3, 700]))
    mixed = rng.choices([1, 1.0, True, "1", None], k=700)
    for entries in (
        column,
        np.array(column),
        np.array(column)[::-2],
        np.array(column, object),
        mixed,
    ):
        distinct, codes = coded(entries)
        assert [str(distinct[code]) for code in codes] == list(map(str, entries))
        assert len(distinct) <= max(len(words), 5)


def test_frames_come_back_as_frames():
    columns = {"who": [7, 8], "JohnCalls": ["true", "x"], "MaryCalls": [True, True]}
    index = pd.Index(["a", "a"], name="house")
    alarm = example("alarm")
    in_pandas = alarm.score(pd.DataFrame(columns, index), "P(Burglary)")
    in_polars = alarm.score(pl.DataFrame(columns), "P(Burglary)")
    assert in_pandas.index.equals(index) and np.isnan(in_pandas["Burglary=true"].iloc[1])
    assert in_polars["Burglary=true"][1] is None
    assert alarm.score(pl.LazyFrame(columns), "P(Burglary)").collect().equals(in_polars)
    for frame in (in_pandas, in_polars):
        assert list(frame.columns) == ["who", "Burglary=true", "Burglary=false", "error"]
        assert frame["who"].to_list() == [7, 8]
        assert frame["Burglary=true"].to_list()[0] == pytest.approx(BOTH_CALL)
        assert frame["error"].to_list()[0] is None and "'x'" in frame["error"].to_list()[1]
