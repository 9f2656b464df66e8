"""What is shown of an answer with many parts, and what a report leaves out to stay quick."""

import numpy as np
from support import child, model, network

from uncertc.report import terminal


def walkers(count, steps):
    """Independent walks. The sensor reads the first, so the variance of each other is its step."""
    identity = np.eye(count).tolist()
    return model(
        "kalman",
        state=[f"x{i}" for i in range(count)],
        sensors=["y"],
        first={"mean": [0] * count, "covariance": identity},
        transition={"matrix": identity, "noise": identity},
        observation={"matrix": identity[:1], "noise": [[1]]},
        evidence={"y": [1] * steps},
    )


def test_a_long_vector_shows_only_its_variances():
    text = terminal.answers("", [walkers(13, 2).solve("filter(*)")], terminal.Style())
    rows = [line.split() for line in text.splitlines()[2:]]
    assert rows[:2] == [["step", "mean", "variance"], ["1", "x0", "0.5", "0.5"]]
    assert rows[-1] == ["x12", "0", "2"]


def test_a_derivation_says_how_many_parts_of_its_answer_it_leaves_out():
    coins = model("temporal", variables={f"X{i}": {"p": 0.5} for i in range(70)})
    answer = coins.explain("predict(*, 1)").text().rpartition("Answer")[2]
    assert "… 25 more parts" in answer and answer.count("at step") == 45 and "X69" in answer


def test_a_report_does_not_sample_a_model_with_many_numbers_over_many_steps(monkeypatch):
    monkeypatch.setattr("uncertc.report.pictures.gallery", lambda *call, **options: [])
    report = walkers(20, 100).report("loglik()")
    assert "Try solve with --method sample" in report


def test_a_report_spends_only_so_much_on_other_methods(monkeypatch):
    """Forty variables are two fifths of what the symbolic method is given."""
    monkeypatch.setattr("uncertc.report.methods.RUNS", 1)
    chain = {f"X{i}": child(f"X{i - 1}", 0.9, 0.2) for i in range(1, 40)}
    report = network(X0={"p": 0.5}, **chain).report(["P(X1)"] * 5, method="exact", samples=2000)
    assert report.count("Try solve with --method symbolic") == 3
