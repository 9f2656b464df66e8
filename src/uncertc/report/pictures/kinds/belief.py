"""Belief functions: the interval of each hypothesis, and the combined masses."""

from collections.abc import Iterator

from uncertc.report.pictures import style
from uncertc.report.pictures.answers import answer_panels
from uncertc.report.pictures.bars import MOST_ROWS, Row, bars, rows_of, spelt
from uncertc.report.pictures.pen import Key, Panel, Part
from uncertc.report.pictures.scene import Scene
from uncertc.runtime.belief.model import Beliefs, Question

KEYS = (
    Key("belief", style.BLUE),
    Key("plausibility", style.MID_BLUE),
    Key("pignistic probability", style.INK, "dot"),
)


def parts(scene: Scene) -> Iterator[Part]:
    model, own = scene.runtime, scene.question
    if not isinstance(own, Question | None) and (panels := answer_panels(scene.answer)):
        yield Part("The answer", panels)
    with scene.if_possible():
        yield Part("Belief and plausibility", [_intervals(scene, model)])
        masses, conflict = scene.ask(Question("m")), scene.ask(Question("conflict"))
        heading = f"Combined masses, with conflict {spelt(conflict.value, conflict.stderr)}"
        yield Part("The combined masses", [bars(heading, _sets(masses.value, masses.stderr))])
        return
    panels = []
    for source, _, written in scene.first(model.reports(scene.evidence), "sources"):
        values = {model.frame.name(a): scene.settings.binding.value(x) for a, x in written.items()}
        panels.append(bars(source.name, _sets({k: float(x) for k, x in values.items() if x}, None)))
    if panels:
        yield Part("The masses of each source", panels)


def _sets(masses: dict[str, float], errors: dict[str, float] | None) -> list[Row]:
    rows = rows_of(masses, errors)
    return [r._replace(label="any" if r.label == "*" else f"{{{r.label}}}") for r in rows]


def _intervals(scene: Scene, model: Beliefs) -> Panel:
    frame, bets = model.frame, list(scene.ask(Question("BetP")).value.values())
    likeliest = sorted(sorted(range(frame.size), key=lambda i: -bets[i])[: MOST_ROWS - 1])
    if len(likeliest) < frame.size:
        scene.note(f"This shows the likeliest {len(likeliest)} of {frame.size:,} hypotheses.")
    sets = {1 << i: (frame.hypotheses[i], bets[i]) for i in likeliest}
    if (asked := getattr(scene.question, "hypotheses", None)) and asked not in sets:
        sets[asked] = f"{{{frame.name(asked)}}}", scene.ask(Question("BetP", asked)).value
    rows = [
        Row(name, *scene.ask(Question("interval", members))[:2], dot=bet)
        for members, (name, bet) in sets.items()
    ]
    return bars("Belief intervals", rows, KEYS)
