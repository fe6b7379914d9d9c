"""Fitting the correction: to the labels, and to what the modalities agree on.

Each step is a maximum a posteriori fit by L-BFGS on the whole batch, under a Gaussian prior that is
centred on the source. So a few labels move the model a little, and nothing needs early stopping.
"""

from collections.abc import Callable, Iterable
from copy import deepcopy
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from unifast.data.arrays import Floats
from unifast.data.batch import Batch
from unifast.data.notes import note
from unifast.data.splits import even_parts
from unifast.data.turns import UNKNOWN, Turns
from unifast.models.adaptation.agreement import Witness, voices, within_voices
from unifast.models.adaptation.head import AdaptedHead, Correction, Evidence
from unifast.models.fusion.base import IMPOSSIBLE, Fused, prediction_views
from unifast.models.objectives import objective
from unifast.models.settings import AdaptingSettings, ObjectiveSettings

# Prior deviations, in logits. `strength` is that of the features' weights.
_STRENGTHS = (1.4, 2.0, 2.8, 4.0, 8.0, 16.0)
_USUAL_STRENGTH, _UNLABELLED_STRENGTH = 2.0, 3.0
_DEVIATIONS = {"log_trust": 0.15, "from_source": 0.5, "offsets": 0.3, "prior": 1.0}
_NEW_CLASS_DEVIATION = 2.0  # of `from_source`, where the source's answer is all there is to go on
_FEWEST_TO_CHOOSE = 20  # labels, to choose the strength by cross-validation
_MOST_UNLABELLED = 3000  # rows; more add time and little else
_NEW_CLASS_SHARE, _LEAST_SHARE = 0.05, 1e-6  # what a class starts with, if labels teach it or not

_LEAST_AGREEMENT = 0.1  # the R² below which unlabelled rows teach nothing
_DISTILLATION = 0.03  # the weight of an answer that is kept, or passed to a new modality
_MOSTLY = 0.75  # the share above which the commonest emotion is not let fall
_CORRECTIONS_BELOW = 0.25  # the source's accuracy on labels that were given where it was wrong
_UNMARKED_PER_CORRECTION = 5


@dataclass(frozen=True)
class _Lesson:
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
    lesson, turns = _lesson(head, turns)
    _start_from_source(start, torch.as_tensor(translation), lesson)
    are_corrections = _are_corrections(start, lesson)

    def taught(start: Correction, strength: float) -> tuple[Correction, _Lesson]:
        own = _with_unmarked(start, lesson) if are_corrections else lesson
        return _taught(start, own, strength), own

    strength = settings.strength or _USUAL_STRENGTH
    if not (settings.strength or are_corrections) and turns.labelled.sum() >= _FEWEST_TO_CHOOSE:
        strength = _best_strength(start, lesson, turns)
    head.correction, _ = taught(start, strength)

    voice, agreement = voices(turns), 0.0
    witnesses = Witness.all_of(lesson.evidence, voice, start.inherited)
    if witnesses and not turns.labelled.all():
        aligned = _aligned(start, lesson, witnesses)
        teacher, lesson = taught(aligned, strength)
        with torch.no_grad():
            alone = lesson.logits(teacher)[1:]
            agreement = max(one.beyond_chance(alone[one.judged]) for one in witnesses)
        if agreement >= _LEAST_AGREEMENT:
            student = _co_trained(teacher, aligned, lesson, voice, regulariser, strength)
            _keep_commonest(student, head.correction, lesson)
            head.correction = student
        else:
            note(
                f"The modalities agree too little (R² {max(agreement, 0):.2f}) to teach each "
                "other, so the unlabelled utterances changed nothing."
            )
    return {"strength": strength, "agreement": agreement}


@torch.no_grad()
def _lesson(head: AdaptedHead, turns: Turns) -> tuple[_Lesson, Turns]:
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
    return _Lesson(evidence, torch.as_tensor(label_mask), weights[..., None] * one_hot), turns


@torch.no_grad()
def _start_from_source(start: Correction, translation: Tensor, lesson: _Lesson) -> None:
    start.translation.copy_(translation)
    is_new = (translation.sum(0) == 0) & (lesson.targets[0].sum(0) > 0)
    start.floor.copy_(torch.where(is_new, _NEW_CLASS_SHARE, _LEAST_SHARE))
    if (is_read := _is_read(start, lesson)).any():
        start.prior.copy_(start.translated(lesson.evidence.source[0, is_read]).exp().mean(0).log())


def _is_read(correction: Correction, lesson: _Lesson) -> Tensor:
    return lesson.evidence.seen[0] @ correction.inherited > 0


@torch.no_grad()
def _are_corrections(start: Correction, lesson: _Lesson) -> bool:
    """Taken as a fair sample, such labels would teach that the source is always wrong."""
    given = lesson.targets[0]
    known = given @ start.translation.amax(0) > 0
    is_right = (lesson.logits(start)[0].argmax(1) == given.argmax(1))[known]
    if (
        not (known.any() and (given.sum(1) == 0).any())
        or is_right.float().mean() >= _CORRECTIONS_BELOW
    ):
        return False
    if known.sum() >= _FEWEST_TO_CHOOSE / 2:
        note(
            "Nearly every label differs from the source's answer, so they were taken as "
            "corrections. Scores on such rows flatter any change; label some right ones too."
        )
    return True


@torch.no_grad()
def _with_unmarked(start: Correction, lesson: _Lesson) -> _Lesson:
    """People correct what is wrong and leave the rest, so the rest stands for being right."""
    marked, logits = lesson.targets[0].sum(1) > 0, lesson.logits(start)
    unmarked = ~marked & _is_read(start, lesson)
    weight = (_UNMARKED_PER_CORRECTION * marked.sum() / unmarked.sum()).clamp(max=1)
    reads = lesson.evidence.seen @ start.inherited > 0
    reads[1:] &= lesson.evidence.seen[0].sum(1) > 1
    kept = weight * (reads & unmarked)[..., None] * logits.softmax(2)
    return replace(lesson, targets=lesson.targets + kept)


def _best_strength(start: Correction, lesson: _Lesson, turns: Turns) -> float:
    """The weakest that a stronger one does not beat in cross-validated log loss."""
    rows = np.flatnonzero(turns.labelled)
    parts = [rows[part] for part in even_parts(turns.conversation[rows], turns.speaker[rows], 4)]
    if len(rows) > _MOST_UNLABELLED:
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


def _taught(start: Correction, lesson: _Lesson, strength: float) -> Correction:
    fitted, lesson = deepcopy(start), lesson.rows(lesson.targets.sum((0, 2)) > 0)
    if count := len(lesson.label_mask):

        def loss() -> Tensor:
            return (lesson.loss(lesson.logits(fitted)) + _penalty(fitted, start, strength)) / count

        _minimise(loss, fitted.parameters())
    return fitted


def _aligned(start: Correction, lesson: _Lesson, witnesses: list[Witness]) -> Correction:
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

    _minimise(loss, [aligned.offsets], 15)
    with torch.no_grad():
        if (is_read := _is_read(start, lesson)).any():
            aligned.prior.copy_(aligned(lesson.evidence)[0, is_read].softmax(1).mean(0).log())
    return aligned


def _co_trained(
    teacher: Correction,
    start: Correction,
    lesson: _Lesson,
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
        is_guessed = (lesson.targets.sum((0, 2)) < 1) & _is_read(start, lesson)
        guesses = functional.pad((present.T * is_guessed)[..., None] * own, (0, 0, 0, 0, 1, 0))
    student, count = deepcopy(teacher), len(present)
    strength = max(strength, _UNLABELLED_STRENGTH)
    agreement = objective(regulariser.name, **regulariser.options)

    def loss(guessed: _Lesson, weight: float) -> Tensor:
        logits = guessed.logits(student)
        total = (guessed.loss(logits) + _penalty(student, start, strength)) / count
        if not weight:
            return total
        alone = logits[1:].unbind()
        pairs = zip(prediction_views(alone), present.T, strict=True)
        views = [within_voices(view, voice, rows) for view, rows in pairs]
        fused = Fused(logits[0], logits[0], views=views, unimodal_logits=alone)
        return total - weight * agreement(fused.views_for(regulariser.name), present.bool())  # type: ignore[no-any-return]

    if not start.inherited.all():
        first = replace(lesson, targets=lesson.targets + guesses)
        _minimise(lambda: loss(first, 0), student.parameters(), 20)
    second = replace(lesson, targets=lesson.targets + _DISTILLATION * guesses)
    _minimise(lambda: loss(second, regulariser.weight), student.weights)
    if not start.inherited.all():
        # The objective standardises its views, so it says nothing of a new modality's own mix.
        with torch.no_grad():
            agreed = lesson.logits(student)[0].softmax(1)
        third = replace(lesson, targets=lesson.targets + guesses.sum(2, keepdim=True) * agreed)
        _minimise(lambda: loss(third, 0), [student.prior], 10)
    return student


@torch.no_grad()
def _keep_commonest(student: Correction, before: Correction, lesson: _Lesson) -> None:
    """Agreement needs variety, and would find some even in talk that is nearly all neutral."""
    is_read = _is_read(before, lesson)
    answers = lesson.logits(before)[0, is_read].argmax(1)
    commonest = answers.mode().values
    if (share := (answers == commonest).float().mean()) > _MOSTLY:
        logits = lesson.logits(student)[0, is_read]
        own = logits[:, commonest].clone()
        logits[:, commonest] = IMPOSSIBLE
        student.offsets[:, commonest] += (logits.amax(1) - own).quantile(share).clamp(min=0)


def _penalty(fitted: Correction, start: Correction, strength: float) -> Tensor:
    """The negative log prior."""
    is_new = start.translation.sum(0) == 0
    deviations: dict[str, Tensor | float] = {
        **_DEVIATIONS,
        "from_source": torch.where(is_new, _NEW_CLASS_DEVIATION, _DEVIATIONS["from_source"]),
    }
    centres = dict(start.named_parameters())
    terms = [
        ((value - centres[name].detach()) / deviations.get(name, strength)).square().sum()
        for name, value in fitted.named_parameters()
    ]
    return torch.stack(terms).sum() / 2


def _minimise(loss: Callable[[], Tensor], moved: Iterable[nn.Parameter], steps: int = 60) -> None:
    optimiser = torch.optim.LBFGS(
        list(moved),
        max_iter=steps,
        history_size=8,
        tolerance_change=1e-6,
        line_search_fn="strong_wolfe",
    )

    def evaluated() -> Tensor:
        optimiser.zero_grad()
        (value := loss()).backward()
        return value

    optimiser.step(evaluated)
