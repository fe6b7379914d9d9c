"""What the correction is fitted to: the source's answers, the features and the labels."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from unifast.data.batch import Batch
from unifast.data.notes import note
from unifast.data.turns import UNKNOWN, Turns
from unifast.models.adaptation.head import AdaptedHead, Correction, Evidence
from unifast.models.fusion.base import IMPOSSIBLE

_MOST_UNLABELLED = 3000  # rows; more add time and little else
_CORRECTIONS_BELOW = 0.25  # the source's accuracy on labels that were given where it was wrong
_UNMARKED_PER_CORRECTION = 5
_FEWEST_NOTED = 10  # corrections; fewer are not scored


@dataclass(frozen=True)
class Lesson:
    """View 0 has all of a row's modalities, and view 1 + m has the modality m alone."""

    evidence: Evidence
    label_mask: Tensor  # (N, C)
    targets: Tensor  # (V, N, C): probabilities, times the weight of that view of that row

    def rows(self, rows: Tensor) -> Self:
        return type(self)(self.evidence.rows(rows), self.label_mask[rows], self.targets[:, rows])

    def logits(self, correction: Correction) -> Tensor:
        logits: Tensor = correction(self.evidence)
        return logits.masked_fill(~self.label_mask, IMPOSSIBLE)

    def loss(self, logits: Tensor) -> Tensor:
        return -(self.targets * logits.log_softmax(2)).sum()


@torch.no_grad()
def lesson_of(head: AdaptedHead, turns: Turns) -> tuple[Lesson, Turns]:
    """On the labelled rows and an even sample of the rest. The source reads all, for context."""
    unlabelled = np.flatnonzero(turns.usable & ~turns.labelled)
    kept = turns.usable & turns.labelled
    kept[np.random.default_rng(0).permutation(unlabelled)[:_MOST_UNLABELLED]] = True
    parts, first = [], 0
    for chunk in turns.chunks():
        batch = Batch.of(chunk)
        alone = [batch.present & one for one in torch.eye(len(turns.features), dtype=torch.bool)]
        rows = torch.as_tensor(kept[first : (first := first + len(chunk))])
        whole = head.evidence(batch, [batch.present, *alone])
        used = [
            z if here.any() else z[:, :0]
            for z, here in zip(whole.features, turns.present.T, strict=True)
        ]
        parts.append(whole._replace(features=used).rows(rows))
    source, seen, features = zip(*parts, strict=True)
    joined = [torch.cat(one) for one in zip(*features, strict=True)]
    evidence = Evidence(torch.cat(source, 1), torch.cat(seen, 1), joined)

    turns = replace(turns, features={})[np.flatnonzero(kept)]
    classes = len(head.correction.floor)
    one_hot = functional.one_hot(torch.as_tensor(turns.label) - UNKNOWN, classes + 1)[:, 1:]
    # Each modality must also do the job alone, as it may have to.
    weights = evidence.seen.amax(2)
    weights[1:] *= evidence.seen[0].sum(1) > 1
    label_mask = np.ones(one_hot.shape, bool) if turns.label_mask is None else turns.label_mask
    return Lesson(evidence, torch.as_tensor(label_mask), weights[..., None] * one_hot), turns


def read_rows(correction: Correction, lesson: Lesson) -> Tensor:
    return lesson.evidence.seen[0] @ correction.inherited > 0


@torch.no_grad()
def look_like_corrections(start: Correction, lesson: Lesson) -> bool:
    """Taken as a fair sample, such labels would teach that the source is always wrong."""
    given = lesson.targets[0]
    known = given @ start.translation.amax(0) > 0
    is_right = (lesson.logits(start)[0].argmax(1) == given.argmax(1))[known]
    if (
        not (known.any() and (given.sum(1) == 0).any())
        or is_right.float().mean() >= _CORRECTIONS_BELOW
    ):
        return False
    if known.sum() >= _FEWEST_NOTED:
        note(
            "Nearly every label differs from the source's answer, so they were taken as "
            "corrections. Scores on such rows flatter any change; label some right ones too."
        )
    return True


@torch.no_grad()
def with_unmarked(start: Correction, lesson: Lesson) -> Lesson:
    """People correct what is wrong and leave the rest, so the rest stands for being right."""
    marked, logits = lesson.targets[0].sum(1) > 0, lesson.logits(start)
    unmarked = ~marked & read_rows(start, lesson)
    weight = (_UNMARKED_PER_CORRECTION * marked.sum() / unmarked.sum()).clamp(max=1)
    reads = lesson.evidence.seen @ start.inherited > 0
    reads[1:] &= lesson.evidence.seen[0].sum(1) > 1
    kept = weight * (reads & unmarked)[..., None] * logits.softmax(2)
    return replace(lesson, targets=lesson.targets + kept)
