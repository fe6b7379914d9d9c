"""Models' answers under conditions, and the estimates that every table and plot is made of."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

from unifast.app.evaluation.conditions import Condition
from unifast.app.evaluation.intervals import EmotionsBySeed, Estimate, Sample
from unifast.app.evaluation.metrics import Metrics
from unifast.app.reports.table import Cell, Number, counted
from unifast.data.arrays import Ints

BLANK = "–"


@dataclass(frozen=True)
class Result:
    """One model under one condition."""

    method: str
    seed: int
    condition: Condition
    modalities: tuple[str, ...]
    metrics: Metrics
    emotion: Ints  # its answer for each row of the split

    @property
    def harms(self) -> dict[str, float]:
        """Each way in which the data was made worse, other than a choice of modalities."""
        amounts = self.condition.simulate.model_dump(exclude={"subset", "missing_in"})
        amounts["waveform"] = self.condition.waveform
        return {
            name: amount if isinstance(amount, float) else 1.0
            for name, amount in amounts.items()
            if amount
        }


@dataclass(frozen=True)
class Comparison:
    """Results on one split. Scores are in percent, and differences in points."""

    results: Sequence[Result]
    sample: Sample
    split: str = "test"
    marks_differences: bool = True

    @property
    def methods(self) -> list[str]:
        return list(dict.fromkeys(result.method for result in self.results))

    @property
    def conditions(self) -> list[Condition]:
        return list(dict.fromkeys(result.condition for result in self.results))

    @property
    def seeds(self) -> int:
        return len({result.seed for result in self.results})

    @property
    def least_harmed(self) -> Result:
        """A result of the condition that is nearest to the whole data."""
        return min(self.results, key=lambda one: (sum(one.harms.values()), -len(one.modalities)))

    @property
    def interval(self) -> str:
        """What ± means here, for a caption."""
        if sum(self.sample.groups.values()) < 2:
            return f"There is no interval, as the {self.split} split is one conversation."
        groups = [counted(n, f"{self.split} {kind}") for kind, n in self.sample.groups.items()]
        over = f"± is a 95% interval over {' and '.join(groups)}"
        if self.seeds == 1:
            return f"{over}. With one seed, it leaves out the luck of training."
        return f"{over} and {self.seeds} seeds." + " More seeds would narrow it." * (self.seeds < 3)

    def under(self, condition: Condition) -> Self:
        return replace(self, results=[one for one in self.results if one.condition == condition])

    def by_corpus(self) -> dict[str, Self]:
        return {name: replace(self, sample=own) for name, own in self.sample.by_corpus().items()}

    def of(self, method: str, condition: Condition) -> list[Result]:
        return [one for one in self.results if (one.method, one.condition) == (method, condition)]

    def score(self, measure: str, method: str, condition: Condition) -> Cell:
        return self._cell(self.sample.score(measure, self._emotions(method, condition)), ".1f")

    def difference(
        self, measure: str, ours: tuple[str, Condition], theirs: tuple[str, Condition]
    ) -> Cell:
        found = self.sample.difference(measure, self._emotions(*ours), self._emotions(*theirs))
        # One seed against one seed may differ by the luck of training alone.
        is_real = found and found.excludes_zero and (found.seeds > 1 or self.seeds == 1)
        return self._cell(found, "+z.1f", bool(is_real) and self.marks_differences)

    def _emotions(self, method: str, condition: Condition) -> EmotionsBySeed:
        return {result.seed: result.emotion for result in self.of(method, condition)}

    def _cell(self, estimate: Estimate | None, form: str, significant: bool = False) -> Cell:
        if estimate is None:
            return BLANK
        mean, margin, seeds = estimate
        fewer = seeds if seeds < self.seeds else None
        return Number(100 * mean, form, margin and 100 * margin, significant, fewer)
