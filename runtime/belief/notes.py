"""What a combination passes through on its way, kept only for a derivation."""

from collections.abc import Sequence

from uncertc.runtime.belief.masses import Masses, Table
from uncertc.runtime.derivation.steps import ends
from uncertc.runtime.scalars import Scalar

WHOLE_STAGES = 8  # of more, only the ends are shown


class Notes:
    common: int  # what `conjunctive` cuts every set down to
    surviving: Scalar  # under Dempster's rule
    combined: Masses  # what the query adds up

    def __init__(self, sources: Sequence[Table]) -> None:
        self.sources = sources
        self.stages: dict[int, Masses] = {}  # the product of the sources up to each position
        self.moved: list[tuple[int, Scalar]] = []  # each mass, with the set that it is added to
        self.agreed: Table = {}  # under PCR6, the masses without conflict
        self.returned: list[Table] = []  # and what each source's sets get back
        first, last = ends(len(sources) - 1, WHOLE_STAGES)
        self._wanted = {i + after for i in (*first, *last) for after in (0, 1)}

    def wants(self, position: int) -> bool:
        return position in self._wanted

    def stage(self, position: int, masses: Masses) -> None:
        self.stages[position] = masses
