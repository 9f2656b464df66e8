"""What the tests of fitting share."""

from itertools import pairwise


def columns_of(rows):
    return {name: [row[name] for row in rows] for name in rows[0]}


def document_of(fit):
    return fit.model.compiled.document.value


def never_falls(objectives):
    return all(b >= a - 1e-10 * max(1, abs(a)) for a, b in pairwise(objectives))


def normal_sensor(means, sds):
    return {"normal": [{"mean": m, "sd": s} for m, s in zip(means, sds, strict=True)]}
