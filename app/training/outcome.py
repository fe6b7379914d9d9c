"""What training or adapting comes to: a model to save, and the trial that measures it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

from unifast.app.origin import Content
from unifast.app.training.report import Source
from unifast.app.training.trial import Trial
from unifast.data.languages import languages_of
from unifast.data.splits import Fold
from unifast.models.fusion.ensemble import Ensemble
from unifast.models.model import Card


@dataclass(frozen=True)
class Outcome:
    trial: Trial
    card: Card
    heads: Sequence[Ensemble]
    folds: Sequence[Fold]  # as each of `heads` divided the data
    source: Source | None = None
    inherited: Sequence[Content] = ()  # what the source was trained on

    @classmethod
    def of(cls, trial: Trial) -> Self:
        dataset, settings = trial.dataset, trial.settings
        widths = {name: dataset.turns.widths[name] for name in trial.turns.features}
        reads_words = "text" in widths and "text" not in dataset.corpus.features
        card = Card(
            labels=dataset.labels,
            widths=widths,
            external=tuple(name for name in widths if name in dataset.corpus.features),
            encoders=dataset.encoders,
            fusion=settings.fusion,
            folds=len(dataset.folds),
            heads=settings.training.heads,
            tuned=tuple(trial.backend.tuned),
            languages=languages_of(dataset.corpus) if reads_words else (),
            unsure_below=settings.unsure_below,
            trained_on=trained_on(trial),
        )
        return cls(trial, card, [model.final for model in trial.folds], dataset.folds)


def trained_on(trial: Trial) -> dict[str, Any]:
    return {
        "corpus": trial.dataset.corpus.name,
        "utterances": len(trial.dataset.turns),
        "objective": trial.settings.objective.model_dump(),
        "simulate": trial.settings.simulate.model_dump(),
    }
