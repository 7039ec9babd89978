"""A gene's one-ratio fit, and what the fits of other models learn from it."""

from collections.abc import Sequence
from functools import cached_property, partial

from ..engine.curvature import Curvature, Lesson
from ..engine.optimiser import TOLERANCE, Climb, Summit
from ..engine.parameters import LENGTHS, Values
from ..models.site import OneRatio
from .ascents import ROUGH, Likeness
from .divergence import divergence
from .ends import NEAR_TOP, Ends
from .gene import Gene, Objective
from .histories import try_other_histories
from .omega_table import OmegaLikeness, OmegaTables
from .rate_table import RateLikeness, RateTable
from .results import OneRatioSummary


class Baseline:
    """M0, fitted when first needed."""

    def __init__(self, gene: Gene, first_guesses: Sequence[Values], is_exact: bool) -> None:
        self._first_guesses = first_guesses
        self._tolerance = TOLERANCE if is_exact else ROUGH
        self.objective = Objective(gene, OneRatio())

    @cached_property
    def _first_climb(self) -> tuple[Summit, Climb]:
        objective = self.objective
        guesses = [objective.space.bounded(guess) for guess in self._first_guesses]
        if len(guesses) > 1:
            guesses.sort(key=lambda guess: -objective.evaluate(guess).log_likelihood)
        paused: Ends[Climb] = Ends(objective.counts)
        near_top = partial(self._near_top, paused)
        try_other_histories(objective, near_top(guesses[0]), near_top)
        climb = paused.ranked()[0][2]
        summit = climb.run(self._tolerance)
        return summit._replace(values=objective.unanchored(summit.values, None)), climb

    def _near_top(self, paused: Ends[Climb], start: Values) -> Summit:
        objective = self.objective
        curvature = Curvature(objective.space, objective.counts)
        climb = Climb(objective.evaluate, objective.space, curvature, start)
        summit = climb.run(pause=lambda at, headroom: headroom < NEAR_TOP or paused.holds(at))
        paused.add(summit, 1, climb)
        return summit

    @property
    def summit(self) -> Summit:
        return self._first_climb[0]

    @cached_property
    def lesson(self) -> Lesson:
        return self._first_climb[1].lesson()

    @cached_property
    def measured_lesson(self) -> Lesson:
        return self._first_climb[1].measured_lesson()

    def summary(self) -> OneRatioSummary:
        values = self.summit.values
        mixture = self.objective.mixture(values)
        total = divergence(mixture.rates, mixture.omegas[0], values[LENGTHS].sum(), 1)
        return OneRatioSummary(float(total.lengths), float(total.ds), float(total.omegas))

    @cached_property
    def tables(self) -> OmegaTables:
        return OmegaTables(self.objective, self.summit)

    @cached_property
    def _rate_table(self) -> RateTable:
        return RateTable(self.objective, self.summit)

    def likeness(self, objective: Objective) -> Likeness | None:
        model = objective.model
        if (
            model.n_classes == 1
            or model.has_switching
            or model.is_blended
            or model.has_branch_omegas
        ):
            return None
        if objective.gene.timing.is_derived or objective.by_replacement:
            return None
        if model.has_speeds:
            return RateLikeness(self._rate_table, model, objective.tree.n_branches)
        return OmegaLikeness(self.tables, model, objective.branch_types)
