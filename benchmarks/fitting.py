"""One EM iteration on alarm with 20% of cells empty, and of Baum-Welch; memory for counting.

pyAgrum would need many minutes for all the rows, so it is timed on fewer, and scaled by the row.
Its EM also counts its guesses for an empty leaf, and makes unreached rows uniform. So the tables
that are compared are those without such rows, after one iteration on cases with every leaf.
"""

import tempfile
import time
from pathlib import Path

import numpy as np
import pyagrum as gum

import uncertc
from benchmarks.common import UNCERTC, command, header, row, timed, unzipped
from benchmarks.temporal import SYMBOLS, pair

ROWS, PEER_ROWS, EMPTY, ROUNDS = 100_000, 500, 0.2, 3


def iteration(model, data, **options):
    """The seconds of the fastest iteration, and the fit."""
    times = []
    fit = model.fit(
        data,
        iterations=ROUNDS,
        restarts=0,
        progress=lambda now: now.start and times.append(time.perf_counter()),
        **options,
    )
    return np.diff(times).min(), fit


def peer_em(network, cases, folder, iterations, threads):
    cases.to_csv(path := folder / "peer.csv", index=False, na_rep="?")
    gum.setNumberOfThreads(threads)
    learner = gum.BNLearner(str(path), network, ["?"])
    learner.setNumberOfThreads(threads)
    learner.useSmoothingPrior(1)
    learner.useEMWithDiffCriterion(1e-12, 0.0)
    learner.EMsetMaxIter(iterations)
    return timed(learner.learnParameters, network)


def difference(fit, theirs):
    ours = fit.model

    def gap(name):
        table = theirs.cpt(name)
        axes = [table.names[::-1].index(each) for each in (*ours.parents(name), name)]
        return abs(ours.table(name) - table.toarray().transpose(axes)).max()

    return max(map(gap, set(ours.variables) - {each.variable for each in fit.kept}))


def networks(network, cases, folder):
    start = gum.BayesNet(network)
    for name in start.names():
        start.cpt(name).translate(0.1).normalizeAsCPT()
    gum.saveBN(start, str(folder / "start.bif"))
    model, start = uncertc.load(folder / "start.bif"), gum.loadBN(str(folder / "start.bif"))
    holed = cases.mask(np.random.default_rng(0).random(cases.shape) < EMPTY)
    holed.to_csv(path := folder / "holed.csv", index=False)
    leaves = [name for name in cases if not start.children(name)]
    few = holed.assign(**cases[leaves])[:200]
    gap = difference(model.fit(few, iterations=1), peer_em(start, few, folder, 1, 1)[1])
    header("threads", "ours, s", f"pyAgrum on {PEER_ROWS} rows, s", "ratio by row", "largest gap")
    for threads in (1, 2):
        ours, _ = iteration(model, path, threads=threads)
        once, twice = (peer_em(start, holed[:PEER_ROWS], folder, n, threads)[0] for n in (1, 2))
        theirs = min(once, twice / 2)
        row(threads, ours, theirs, theirs / PEER_ROWS / (ours / ROWS), gap)
    seconds, fit = timed(model.fit, path)
    print(f"\nThe whole fit takes {seconds:.1f} s, with {fit.iterations} iterations.\n")


def sequences():
    header("hidden states", "readings", "ours, s", "hmmlearn, s", "ratio", "gap in transitions")
    for size, continuous in ((2, False), (4, True), (16, False), (32, True)):
        (document, peer), rng = pair(size, continuous), np.random.default_rng(0)
        seen = rng.uniform(0, size / 2, ROWS) if continuous else rng.integers(SYMBOLS, size=ROWS)
        ours, fit = iteration(uncertc.load(document), {"Y": seen}, prior=0, tolerance=0)
        peer.set_params(n_iter=ROUNDS, init_params="", tol=0)
        if continuous:
            peer.covars_prior = 0
        theirs = timed(peer.fit, seen[:, None])[0] / ROUNDS
        moves = np.array(fit.model.compiled.document.value["variables"]["X"]["table"], float)
        kind = "normal" if continuous else "discrete"
        row(size, kind, ours, theirs, theirs / ours, abs(moves - peer.transmat_).max())


def counting(source, cases, folder):
    print()
    header("complete rows", "uncertc fit, s", "peak, MB")
    heading, _, lines = cases.to_csv(index=False).partition("\n")
    for copies in (1, 4, 16):
        with open(path := folder / "full.csv", "w") as file:
            file.writelines([heading, "\n", *[lines] * copies])
        seconds, peak, _ = command(UNCERTC, "fit", source, path, "-o", folder / "out.yaml")
        row(f"{copies * ROWS:,}", seconds, peak / 1e6)


def run():
    with unzipped("alarm") as source, tempfile.TemporaryDirectory() as folder:
        gum.initRandom(1)
        network = gum.loadBN(source)
        cases = gum.generateSample(network, ROWS, with_labels=True)[0].astype(str)
        networks(network, cases, Path(folder))
        sequences()
        counting(source, cases, Path(folder))
