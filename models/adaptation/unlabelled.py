"""What unlabelled utterances teach, through the modalities that they have together."""

from copy import deepcopy
from dataclasses import replace

import torch
from torch import Tensor
from torch.nn import functional

from unifast.models.adaptation.agreement import Witness, within_voices
from unifast.models.adaptation.head import Correction
from unifast.models.adaptation.lesson import (
    Lesson,
    read_rows,
)
from unifast.models.adaptation.posterior import minimise, penalty
from unifast.models.fusion.base import Fused, prediction_views
from unifast.models.objectives import objective
from unifast.models.settings import ObjectiveSettings

_UNLABELLED_STRENGTH = 3.0
_DISTILLATION = 0.03  # the weight of an answer that is kept, or passed to a new modality
_MOSTLY = 0.6  # of the answers


def align(start: Correction, lesson: Lesson, witnesses: list[Witness]) -> Correction:
    """With each modality's boundaries moved to where the others bear them out.

    Another room or microphone shifts a modality's logits. Agreement alone would lock in the wrong
    answers that follow, and centring the logits would assume an even mix of emotions.
    """
    aligned = deepcopy(start)
    with torch.no_grad():
        alone = lesson.logits(start)[1:]

    def loss() -> Tensor:
        logits = alone + aligned.offsets[:, None]
        explained = sum(len(one.rows) * one.explained(logits[one.judged]) for one in witnesses)
        return (aligned.offsets.square().sum() / 2 - explained) / alone.shape[1]

    minimise(loss, [aligned.offsets], 15)
    with torch.no_grad():
        if (is_read := read_rows(start, lesson)).any():
            aligned.prior.copy_(aligned(lesson.evidence)[0, is_read].softmax(1).mean(0).log())
    return aligned


def co_trained(
    teacher: Correction,
    start: Correction,
    lesson: Lesson,
    voice: Tensor,
    regulariser: ObjectiveSettings,
    strength: float,
) -> Correction:
    """The objective draws the modalities' answers together, while each stays near the teacher's.

    A modality that the source lacks has none of its own, so it first learns the whole row's.
    """
    present = lesson.evidence.seen[0]
    with torch.no_grad():
        answers = lesson.logits(teacher).softmax(2)
        own = answers[1:].where(start.inherited[:, None, None] > 0, answers[0])
        is_guessed = (lesson.targets.sum((0, 2)) < 1) & read_rows(start, lesson)
        guesses = functional.pad((present.T * is_guessed)[..., None] * own, (0, 0, 0, 0, 1, 0))
    student, count = deepcopy(teacher), len(present)
    strength = max(strength, _UNLABELLED_STRENGTH)
    agreement = objective(regulariser.name, **regulariser.options)

    def loss(guessed: Lesson, weight: float) -> Tensor:
        logits = guessed.logits(student)
        total = (guessed.loss(logits) + penalty(student, start, strength)) / count
        if not weight:
            return total
        alone = logits[1:].unbind()
        pairs = zip(prediction_views(alone), present.T, strict=True)
        views = [within_voices(view, voice, rows) for view, rows in pairs]
        fused = Fused(logits[0], logits[0], views=views, unimodal_logits=alone)
        return total - weight * agreement(fused.views_for(regulariser.name), present.bool())  # type: ignore[no-any-return]

    if not start.inherited.all():
        first = replace(lesson, targets=lesson.targets + guesses)
        minimise(lambda: loss(first, 0), student.parameters(), 20)
    second = replace(lesson, targets=lesson.targets + _DISTILLATION * guesses)
    minimise(lambda: loss(second, regulariser.weight), student.weights)
    if not start.inherited.all():
        # The objective standardises its views, so it says nothing of a new modality's own mix.
        with torch.no_grad():
            agreed = lesson.logits(student)[0].softmax(1)
        third = replace(lesson, targets=lesson.targets + guesses.sum(2, keepdim=True) * agreed)
        minimise(lambda: loss(third, 0), [student.prior], 10)
    return student


@torch.no_grad()
def is_varied(correction: Correction, lesson: Lesson) -> bool:
    """In talk that is mostly one emotion, modalities agree on something else, such as the words."""
    paired = read_rows(correction, lesson) & (lesson.evidence.seen[0].sum(1) > 1)
    answers = lesson.logits(correction)[0, paired].argmax(1)
    return bool(answers.bincount().max() <= _MOSTLY * len(answers))
