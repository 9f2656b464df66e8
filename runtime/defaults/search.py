"""The extensions of a default theory (Reiter, 1980), by guessing, checking and learning.

One SAT solver guesses which defaults are applied and which propositions are then proved. A second
checks each claim. A wrong claim becomes a clause for the first, which rules out every guess that
is wrong for the same reason.
"""

from collections import defaultdict, deque
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from uncertc.runtime import limits
from uncertc.runtime.defaults.model import Default
from uncertc.runtime.defaults.prover import Clauses, Prover
from uncertc.runtime.defaults.threats import NEARBY, Threats, TooFarError
from uncertc.runtime.errors import NoAnswerError
from uncertc.runtime.propositions import Proposition

WIDEST_RESOLVED = 16
_QUESTIONS = 500  # that one search answers
_SWEEPS, _BATCH = 2, 512  # turns that a goal gets in a survey, and goals that share a model
_ATTEMPTS = 8  # at a model where many goals fail
_KEPT = 4  # extensions, for later questions


class _Rule(NamedTuple):
    """A default, as literals of the prover."""

    prerequisite: int
    blockers: tuple[int, int]
    conclusion: int


class Search:
    """Conclusions are known by their literals, and so is whatever may have to be proved."""

    def __init__(self, facts: Iterable[Proposition], defaults: Sequence[Default]) -> None:
        self.prover, self.guesser = Prover(), Clauses()
        literal = self.prover.literal
        self.rules = [
            _Rule(
                literal(d.prerequisite),
                (-literal(d.conclusion), literal(d.exception)),
                literal(d.conclusion),
            )
            for d in defaults
        ]
        self.applied = [self.guesser.fresh() for _ in defaults]
        self.concluders: dict[int, list[int]] = defaultdict(list)
        for i, rule in enumerate(self.rules):
            self.concluders[rule.conclusion].append(i)
        self.drawn = {conclusion: self.guesser.fresh() for conclusion in self.concluders}
        self.proved: dict[int, int] = defaultdict(self.guesser.fresh)
        self.proofs: dict[int, list[frozenset[int]]] = defaultdict(list)  # the conclusions they use
        self.threats = Threats(self.prover)
        for fact in map(literal, facts):
            self.prover.add([fact])
            self._register(fact, 0)
        for conclusion in self.concluders:
            self._register(conclusion, conclusion)
        self._define()
        self._surveyed, self._tries, self._questions = False, 0, 0
        self._known: list[list[int]] = []

    def _register(self, whole: int, owner: int) -> None:
        for part in self.prover.conjuncts(whole):
            self.threats.register(part, owner)
            self._learn_proof(part, [owner] * bool(owner))

    def _define(self) -> None:
        add, proved = self.guesser.add, self.proved
        for applied, (prerequisite, blockers, conclusion) in zip(
            self.applied, self.rules, strict=True
        ):
            needs = [proved[prerequisite], *(-proved[blocker] for blocker in blockers)]
            add([applied, *(-need for need in needs)])
            for need in (*needs, self.drawn[conclusion]):
                add([-applied, need])
        for conclusion, rules in self.concluders.items():
            add([-self.drawn[conclusion], *(self.applied[i] for i in rules)])
        # What is proved is closed under unit resolution. With that, one argument can cover every
        # choice among defaults that lead to the same place.
        for clause in self.prover.definitions():
            for literal in clause if len(clause) <= WIDEST_RESOLVED else clause[:1]:
                add([proved[literal], *(-proved[-other] for other in clause if other != literal)])
        for literal in [literal for literal in proved if literal > 0 and -literal in proved]:
            add([-proved[literal], -proved[-literal]])
        # Nothing proves what nothing speaks for. Learning that would take a round for each.
        for literal in proved:
            if not self.threats.of[-literal] and next(self.prover.leaves(literal), 0) == literal:
                add([-proved[literal]])
        # Guessing that everything applies uncovers a whole chain of defaults in one round.
        self.guesser.prefer([*self.applied, *self.drawn.values()])
        self.guesser.prefer([-proved[goal] for rule in self.rules for goal in rule.blockers])
        self.guesser.prefer([proved[rule.prerequisite] for rule in self.rules])

    @property
    def is_worn(self) -> bool:
        """Each question leaves clauses behind, which in time cost more than starting again."""
        return self._questions > _QUESTIONS

    def extensions(self) -> Iterator[list[int]]:
        """The defaults that each extension applies, in an order in which it can apply them."""
        listing, self._tries = self.guesser.fresh(), 0
        while (order := self._find(listing)) is not None:
            yield order
            self.guesser.add([-listing, *(-self.applied[i] for i in order)])  # none holds another

    def verdicts(self, goal: Proposition) -> Iterator[tuple[list[int], bool]]:
        """Extensions, and whether each proves `goal`. Any other agrees with one for its reason."""
        asking, self._tries = self.guesser.fresh(), 0
        self._questions += 1
        literal, known = self.prover.literal(goal), self._known.copy()
        while (order := known.pop() if known else self._find(asking)) is not None:
            drawn = {self.rules[i].conclusion for i in order}
            if proved := not self.prover.satisfiable([-literal, *drawn]):
                unlike = [-self.drawn[c] for c in self.prover.core() if c != -literal]
            else:
                unlike = [
                    self.drawn[c] for c in self.threats.support(literal, drawn, self.prover.model())
                ]
            self.guesser.add([-asking, *unlike])
            yield order, proved

    def proves(self, applied: Sequence[int], goal: Proposition) -> bool:
        conclusions = (self.rules[i].conclusion for i in applied)
        return not self.prover.satisfiable([*conclusions, -self.prover.literal(goal)])

    def _find(self, switch: int) -> list[int] | None:
        """An extension that also meets the clauses which `switch` turns on."""
        most = min(limits.CANDIDATE_EXTENSIONS, limits.CHECKED_DEFAULTS // max(len(self.rules), 1))
        while self.guesser.satisfiable([switch]):
            self._tries += 1
            if self._tries > most:
                message = (
                    f"The search among {len(self.rules):,} linked defaults tried the limit of "
                    f"{most:,} candidate extensions. Settle some of their names by evidence."
                )
                raise NoAnswerError.of("too-large", message)
            guess = self.guesser.model()
            applied = [i for i, literal in enumerate(self.applied) if literal in guess]
            if self._check(applied, guess) and (order := self._grounded(applied)) is not None:
                self._known = [*self._known, order][-_KEPT:]
                return order
            if not self._surveyed and self._tries > 2:
                self._survey()
        return None

    def _survey(self) -> None:
        """Learns what each goal needs beyond the facts. Wrong guesses teach that one at a time."""
        self._surveyed = True
        sorts = zip(*((rule.prerequisite, *rule.blockers) for rule in self.rules), strict=True)
        goals = list(dict.fromkeys(goal for sort in sorts for goal in sort))
        for _ in range(_SWEEPS):
            waiting, goals = goals, []
            for start in range(0, len(waiting), _BATCH):
                denials = [-goal for goal in waiting[start : start + _BATCH]]
                while not self.prover.satisfiable(denials):
                    denials.remove(clashing := self.prover.core()[0])
                    goals.append(-clashing)
                model = self.prover.model()
                for denial in denials:
                    with suppress(TooFarError):
                        self._learn_support(
                            -denial, self.threats.support(-denial, set(), model, NEARBY)
                        )

    def _check(self, applied: Sequence[int], guess: set[int]) -> bool:
        """Whether its claims are right. If not, something has been learnt that excludes it."""
        drawn, right = {self.rules[i].conclusion for i in applied}, True
        while not self.prover.satisfiable(list(drawn)):
            core, right = self.prover.core(), False
            self.guesser.add([-self.drawn[conclusion] for conclusion in core])
            drawn.difference_update(core)
        proved, open_ = self._claims(guess)
        models = [self.prover.model(), *self._denying(open_, drawn)]
        for goal in (*proved, *open_):
            model = self._countermodel(goal, drawn, models, likely=goal in proved)
            if model is not None and goal in proved:
                self._learn_support(goal, self.threats.support(goal, drawn, model))
            right &= (model is None) == (goal in proved)
        return right

    def _claims(self, guess: set[int]) -> tuple[dict[int, None], dict[int, None]]:
        """What has to be proved, and what must not be, for the guess about each default."""
        proved, open_ = dict[int, None](), dict[int, None]()
        for applied, (prerequisite, blockers, _) in zip(self.applied, self.rules, strict=True):
            if applied in guess:
                proved[prerequisite] = open_[blockers[1]] = None
            elif self.proved[prerequisite] not in guess:
                open_[prerequisite] = None
            else:
                proved[next(goal for goal in blockers if self.proved[goal] in guess)] = None
        return proved, open_

    def _countermodel(
        self, goal: int, drawn: set[int], models: list[set[int]], likely: bool = False
    ) -> set[int] | None:
        """A model of `drawn` where `goal` fails. If there is none, the proof is learnt."""
        if any(proof <= drawn for proof in self.proofs[goal]):
            return None
        if (known := next((model for model in models if -goal in model), None)) is not None:
            return known
        # Each assumption takes time, so a likely proof is first sought among a few.
        near = likely and len(drawn) > NEARBY
        tried = [drawn.intersection(self.threats.owners_near(goal)), drawn] if near else [drawn]
        if all(self.prover.satisfiable([-goal, *assumed]) for assumed in tried):
            models[:] = self.prover.model(), *models[:3]
            return models[0]
        self._learn_proof(goal, [literal for literal in self.prover.core() if literal != -goal])
        return None

    def _denying(self, goals: Collection[int], drawn: set[int]) -> list[set[int]]:
        """A model of `drawn` where most goals fail, if one is soon found. It saves one for each."""
        denials = {-goal for goal in goals}
        for _ in range(_ATTEMPTS if len(goals) > NEARBY else 0):
            if self.prover.satisfiable([*drawn, *denials]):
                return [self.prover.model()]
            denials.difference_update(self.prover.core())
        return []

    def _learn_support(self, goal: int, needs: Iterable[int]) -> None:
        self.guesser.add([-self.proved[goal], *(self.drawn[c] for c in needs)])

    def _learn_proof(self, goal: int, conclusions: Sequence[int]) -> None:
        self.proofs[goal].append(frozenset(conclusions))
        self.guesser.add([self.proved[goal], *(-self.drawn[c] for c in conclusions)])

    def _grounded(self, applied: Sequence[int]) -> list[int] | None:
        """An order in which to apply the defaults one by one, unless some rest on themselves."""
        drawn, waiting, order = set[int](), dict.fromkeys(applied), list[int]()
        while True:
            order += self._follow_known_proofs(waiting, drawn)
            goals = dict.fromkeys(self.rules[i].prerequisite for i in waiting)
            models = self._denying(goals, drawn)
            failing = {goal: self._countermodel(goal, drawn, models) for goal in goals}
            if all(model is not None for model in failing.values()):
                break
        supports = {
            goal: self.threats.support(goal, drawn, model or set())
            for goal, model in failing.items()
        }
        while waiting:
            self._break_loop(waiting, supports)
        return None if supports else order

    def _follow_known_proofs(self, waiting: dict[int, None], drawn: set[int]) -> Iterator[int]:
        watchers: dict[int, list[int]] = defaultdict(list)
        ready = deque(waiting)
        while ready:
            if (i := ready.popleft()) not in waiting:
                continue
            prerequisite, _, conclusion = self.rules[i]
            lacking = [proof - drawn for proof in self.proofs[prerequisite]]
            if all(lacking):
                for missing in lacking:
                    watchers[min(missing)].append(i)
            else:
                del waiting[i]
                drawn.add(conclusion)
                ready += watchers.pop(conclusion, ())
                yield i

    def _break_loop(self, waiting: dict[int, None], supports: dict[int, list[int]]) -> None:
        """The first of some defaults that rest on each other to apply needs help from outside."""
        loop, outside, pending = dict[int, None](), dict[int, None](), [next(iter(waiting))]
        while pending:
            if (i := pending.pop()) in waiting:
                del waiting[i]
                loop[i] = None
                needs = supports[self.rules[i].prerequisite]
                pending += [j for conclusion in needs for j in self.concluders[conclusion]]
            elif i not in loop:
                outside[i] = None
        for i in loop:
            self.guesser.add([-self.applied[i], *(self.applied[j] for j in outside)])
