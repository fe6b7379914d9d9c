"""A linear expert for each modality, made to hold up on recordings unlike its training corpus.

Each expert gives log likelihood ratios against the first label, which is the neutral one. It starts
as a discriminant that is blind to how unlabelled utterances vary, and is calibrated on the
validation corpora. The experts' evidence is then added to a prior.
"""

from collections.abc import Mapping
from math import log
from typing import Annotated, Literal

import numpy as np
import torch
from pydantic import Field
from torch import Tensor, nn
from torch.nn import functional

from unifast.data.batch import Batch
from unifast.data.conversation import Modality
from unifast.data.errors import InputError
from unifast.data.settings import Rate, RateBelowOne, Section
from unifast.data.turns import UNKNOWN, Turns
from unifast.models.fusion.base import (
    IMPOSSIBLE,
    Fused,
    FusionHead,
    cross_entropy,
    prediction_views,
)

Positive = Annotated[float, Field(gt=0)]
NonNegative = Annotated[float, Field(ge=0)]
Odds = tuple[Positive, ...]  # in the labels' order; none means even

_OFFSET_VARIANCE = 10.0  # so large that where an unlabelled corpus lies counts for nothing
_MATRIX_PENALTY = 0.05


class ExpertSettings(Section):
    shrinkage: Positive = 1.0  # added to the diagonal of the standardised features' covariance
    nuisance: NonNegative = 0.0  # the weight of the unlabelled utterances' covariance
    calibration: Literal["temperature", "matrix"] = "temperature"
    prior: Odds = ()  # when it is the only modality
    # Evidence grows with the last feature, an utterance's seconds, up to this many.
    full_seconds: Positive | None = None
    # The rest hold only beside another modality.
    say: Rate = 1.0
    leak: RateBelowOne = 0.0  # the chance that an emotion does not show in this modality
    muted: tuple[Annotated[int, Field(ge=1)], ...] = ()  # labels that it may not speak for


class ExpertsSettings(Section):
    prior: Odds = ()  # when there are several modalities
    text: ExpertSettings = ExpertSettings()
    audio: ExpertSettings = ExpertSettings()
    visual: ExpertSettings = ExpertSettings()


class ExpertsHead(FusionHead):
    Settings = ExpertsSettings
    calibrates_itself = True
    log_prior: Tensor

    def __init__(self, widths: Mapping[Modality, int], classes: int, settings: ExpertsSettings):
        super().__init__(widths, classes, settings)
        self.register_buffer("log_prior", _log_odds(settings.prior, classes), persistent=False)
        self.by_modality = {
            name: Expert(width, classes, getattr(settings, name)) for name, width in widths.items()
        }
        self.experts = nn.ModuleList(self.by_modality.values())

    def prepare(self, train: Turns) -> None:
        super().prepare(train)
        for index, expert in enumerate(self.by_modality.values()):
            rows, batch = self._having(index, train)
            if (batch.label != UNKNOWN).any():
                expert.fit(rows, batch)

    def calibrate(self, validation: Turns) -> None:
        for index, (name, expert) in enumerate(self.by_modality.items()):
            rows, batch = self._having(index, validation)
            expert.calibrate(expert(rows).detach(), expert.trust(batch.features[name]), batch)

    def forward(self, batch: Batch) -> Fused:
        in_company = batch.present.sum(1, keepdim=True) > 1
        presence = batch.present.float().split(1, dim=1)
        ratios, unimodal, votes = [], [], []
        each = zip(self.by_modality.items(), self.standardised(batch), presence, strict=True)
        for (name, expert), rows, present in each:
            ratios.append(expert(rows))
            unimodal.append(ratios[-1].masked_fill(expert.shares == 0, IMPOSSIBLE))
            evidence = expert.evidence(ratios[-1]) * expert.trust(batch.features[name])
            vote = torch.where(in_company, expert.in_company(evidence), evidence + expert.log_prior)
            votes.append(present * vote)
        logits = in_company * self.log_prior + torch.stack(votes).sum(0)
        views = prediction_views(unimodal)
        return Fused(logits, torch.cat(votes, dim=1), ratios, views, ratios, unimodal)

    def task_loss(self, fused: Fused, batch: Batch) -> Tensor:
        """Each expert alone. Its labels' shares are added, so that it need not learn them."""
        each = zip(self.by_modality.values(), fused.unimodal_logits, batch.present.T, strict=True)
        losses = [
            cross_entropy(logits + expert.shares.clamp(min=1e-9).log(), batch, present)
            for expert, logits, present in each
        ]
        return torch.stack(losses).sum()

    def _having(self, modality: int, turns: Turns) -> tuple[Tensor, Batch]:
        """The turns that have a modality, after its standardised features for them."""
        batch = Batch.of(turns[np.flatnonzero(turns.present[:, modality])])
        features = batch.features[self.modalities[modality]]
        return self.scalers[modality](features, batch.present[:, modality]), batch


class Expert(nn.Module):
    shares: Tensor  # (C,) of the training labels; 0 for one that it was never taught
    matrix: Tensor  # with `offset`, the calibration
    offset: Tensor
    log_prior: Tensor
    muted: Tensor

    def __init__(self, width: int, classes: int, settings: ExpertSettings) -> None:
        super().__init__()
        self.settings = settings
        self.linear = nn.Linear(width, classes)
        self.register_buffer("shares", torch.ones(classes))
        self.register_buffer("matrix", torch.eye(classes))
        self.register_buffer("offset", torch.zeros(classes))
        muted = torch.tensor([label in settings.muted for label in range(classes)])
        self.register_buffer("log_prior", _log_odds(settings.prior, classes), persistent=False)
        self.register_buffer("muted", muted, persistent=False)

    def forward(self, rows: Tensor) -> Tensor:
        """`(N, C)` log likelihood ratios, before calibration."""
        return _against_neutral(self.linear(rows)) * (self.shares > 0)

    def evidence(self, ratios: Tensor) -> Tensor:
        """Calibrated. A label that was never taught is as likely as the average emotion."""
        ratios = _against_neutral(ratios @ self.matrix + self.offset)
        emotions = (self.shares > 0)[1:]
        known = ratios[:, 1:].masked_fill(~emotions, IMPOSSIBLE)
        average = known.logsumexp(1, keepdim=True) - emotions.sum().clamp(min=1).float().log()
        return torch.where(self.shares > 0, ratios, average)

    def trust(self, features: Tensor) -> Tensor:
        if self.settings.full_seconds is None:
            return torch.ones_like(features[:, :1])
        return (features[:, -1:] / self.settings.full_seconds).clamp(0, 1)

    def in_company(self, evidence: Tensor) -> Tensor:
        """log(leak + (1 − leak) × ratio), so that plain words do not outvote an angry voice."""
        evidence = torch.where(self.muted, evidence.clamp(max=0), evidence)
        if leak := self.settings.leak:
            evidence = log(leak) + functional.softplus(evidence + log((1 - leak) / leak))
        return self.settings.say * evidence

    @torch.no_grad()
    def fit(self, rows: Tensor, batch: Batch) -> None:
        """Fisher's discriminant, counting whatever varies in unlabelled rows as noise too.

        That includes where each unlabelled corpus lies. Were those rows labelled neutral, it would
        learn that all is neutral which does not sound like its actors.
        """
        labelled = batch.label != UNKNOWN
        means, covariance = _within_groups(rows[labelled], batch.label[labelled], len(self.shares))
        covariance.diagonal().add_(self.settings.shrinkage)
        if self.settings.nuisance and not labelled.all():
            _, corpus = _corpus_of(batch)[~labelled].unique(return_inverse=True)
            centres, spread = _within_groups(rows[~labelled], corpus, int(corpus.max()) + 1)
            offsets = centres - means[0]
            covariance += self.settings.nuisance * spread
            covariance += _OFFSET_VARIANCE * offsets.T @ offsets / len(offsets)
        weights = torch.linalg.solve(covariance, means.T).T
        self.linear.weight.copy_(weights)
        self.linear.bias.copy_(-(weights * means).sum(1) / 2)
        self.shares.copy_(batch.label[labelled].bincount(minlength=len(means)) / labelled.sum())

    def calibrate(self, ratios: Tensor, trust: Tensor, batch: Batch) -> None:
        """Temperature or matrix scaling (Guo et al. 2017), weighting labels and corpora evenly.

        Every label competes for every row. Otherwise one that most corpora lack could claim their
        rows at no cost.
        """
        classes = len(self.shares)
        rows = (batch.label != UNKNOWN) & (self.shares[batch.label] > 0)
        if not rows.any():
            return
        label = batch.label[rows]
        cell = _corpus_of(batch)[rows] * classes + label
        weight = 1 / cell.bincount()[cell]
        weight /= label.bincount(weight)[label] * len(label.unique())

        scale = nn.Parameter(torch.tensor(0.5))
        change = nn.Parameter(torch.zeros(classes + 1, classes))
        free = [scale, change] if self.settings.calibration == "matrix" else [scale]
        optimiser = torch.optim.LBFGS(free, max_iter=200, line_search_fn="strong_wolfe")

        def loss() -> Tensor:
            optimiser.zero_grad()
            logits = trust * (scale * ratios + ratios @ change[:-1] + change[-1])
            logits = logits.masked_fill(self.shares == 0, IMPOSSIBLE)
            total = weight @ functional.cross_entropy(logits[rows], label, reduction="none")
            total = total + _MATRIX_PENALTY * change[:-1].square().sum()
            total.backward()
            return total

        optimiser.step(loss)
        self.matrix.copy_((scale * torch.eye(classes) + change[:-1]).detach())
        self.offset.copy_(change[-1].detach())


def _log_odds(odds: Odds, classes: int) -> Tensor:
    if len(odds) not in (0, classes):
        raise InputError(f"fusion: a prior has {len(odds)} odds, which do not fit {classes} labels")
    return torch.tensor(odds or [1.0] * classes).log()


def _against_neutral(logits: Tensor) -> Tensor:
    return logits - logits[:, :1]


def _corpus_of(batch: Batch) -> Tensor:
    return torch.zeros_like(batch.label) if batch.corpus is None else batch.corpus


def _within_groups(rows: Tensor, group: Tensor, count: int) -> tuple[Tensor, Tensor]:
    """Each group's mean, and the covariance around those means."""
    members = functional.one_hot(group, count).float()
    sizes = members.sum(0)
    means = members.T @ rows / sizes.clamp(min=1)[:, None]
    return means, (rows.T @ rows - means.T * sizes @ means) / len(rows)
