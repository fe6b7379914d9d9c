"""Fitting the correction: to the labels, and to what the modalities agree on."""

from copy import deepcopy

import numpy as np
import torch
from torch import Tensor

from unifast.data.arrays import Floats
from unifast.data.notes import note
from unifast.data.splits import even_parts
from unifast.data.turns import Turns
from unifast.models.adaptation.agreement import Witness, voices
from unifast.models.adaptation.head import AdaptedHead, Correction
from unifast.models.adaptation.lesson import (
    Lesson,
    lesson_of,
    look_like_corrections,
    read_rows,
    with_unmarked,
)
from unifast.models.adaptation.posterior import minimise, penalty
from unifast.models.adaptation.unlabelled import align, co_trained, is_varied
from unifast.models.settings import AdaptingSettings, ObjectiveSettings

_STRENGTHS, _USUAL_STRENGTH = (1.4, 2.0, 2.8, 4.0, 8.0, 16.0), 2.0
_FEWEST_TO_CHOOSE, _MOST_CROSS_VALIDATED = 20, 3000  # labels; with more, one fold chooses
_NEW_CLASS_SHARE, _LEAST_SHARE = 0.05, 1e-6  # what a class starts with, if labels teach it or not
_LEAST_AGREEMENT = 0.1  # the R² below which unlabelled rows teach nothing


def fit_correction(
    head: AdaptedHead,
    translation: Floats,
    turns: Turns,
    regulariser: ObjectiveSettings,
    settings: AdaptingSettings,
) -> dict[str, float]:
    """`translation` is `(S, C)`. Returns the strength, and how far the modalities agreed."""
    head.eval().prepare(turns)
    start = head.correction
    lesson, turns = lesson_of(head, turns)
    _start_from_source(start, torch.as_tensor(translation), lesson)
    are_corrections = look_like_corrections(start, lesson)

    def taught(start: Correction, strength: float) -> tuple[Correction, Lesson]:
        own = with_unmarked(start, lesson) if are_corrections else lesson
        return _taught(start, own, strength), own

    strength = settings.strength or _USUAL_STRENGTH
    if not (settings.strength or are_corrections) and turns.labelled.sum() >= _FEWEST_TO_CHOOSE:
        strength = _best_strength(start, lesson, turns)
    head.correction, _ = taught(start, strength)

    voice, found = voices(turns), {"strength": strength}
    witnesses = Witness.all_of(lesson.evidence, voice, start.inherited)
    if not witnesses or turns.labelled.all():
        return found
    if not is_varied(head.correction, lesson):
        note("The talk is mostly of one emotion, so the unlabelled utterances changed nothing.")
        return found

    aligned = align(start, lesson, witnesses)
    teacher, lesson = taught(aligned, strength)
    with torch.no_grad():
        alone = lesson.logits(teacher)[1:]
        agreement = max(one.beyond_chance(alone[one.judged]) for one in witnesses)
    if agreement >= _LEAST_AGREEMENT:
        head.correction = co_trained(teacher, aligned, lesson, voice, regulariser, strength)
    else:
        note(
            f"The modalities agree too little (R² {max(agreement, 0):.2f}) to teach each "
            "other, so the unlabelled utterances changed nothing."
        )
    return found | {"agreement": agreement}


@torch.no_grad()
def _start_from_source(start: Correction, translation: Tensor, lesson: Lesson) -> None:
    start.translation.copy_(translation)
    is_new = (translation.sum(0) == 0) & (lesson.targets[0].sum(0) > 0)
    start.floor.copy_(torch.where(is_new, _NEW_CLASS_SHARE, _LEAST_SHARE))
    if (is_read := read_rows(start, lesson)).any():
        start.prior.copy_(start.translated(lesson.evidence.source[0, is_read]).exp().mean(0).log())


def _best_strength(start: Correction, lesson: Lesson, turns: Turns) -> float:
    """The weakest that a stronger one does not beat in cross-validated log loss."""
    rows = np.flatnonzero(turns.labelled)
    parts = [rows[part] for part in even_parts(turns.conversation[rows], turns.speaker[rows], 4)]
    if len(rows) > _MOST_CROSS_VALIDATED:
        parts = parts[:1]
    folds = [
        (lesson.rows(torch.as_tensor(np.setdiff1d(rows, part))), lesson.rows(torch.as_tensor(part)))
        for part in parts
    ]
    best, least = _STRENGTHS[0], np.inf
    for strength in _STRENGTHS:
        fits = [(_taught(start, train, strength), held) for train, held in folds]
        with torch.no_grad():
            loss = sum(float(held.loss(held.logits(fitted))) for fitted, held in fits)
        if loss >= least:
            break
        best, least = strength, loss
    return best


def _taught(start: Correction, lesson: Lesson, strength: float) -> Correction:
    fitted, lesson = deepcopy(start), lesson.rows(lesson.targets.sum((0, 2)) > 0)
    if count := len(lesson.label_mask):

        def loss() -> Tensor:
            return (lesson.loss(lesson.logits(fitted)) + penalty(fitted, start, strength)) / count

        minimise(loss, fitted.parameters())
    return fitted
