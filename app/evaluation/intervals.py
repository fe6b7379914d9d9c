"""95% intervals that cover both the choice of test conversations and the seeds.

The conversations' share of the variance comes from a jackknife that leaves out one at a time. The
seeds' share is added to it, with Welch's degrees of freedom.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtrit

from unifast.app.evaluation.metrics import by_row, class_counts, score_of
from unifast.data.arrays import Doubles, Ints
from unifast.data.conversation import Corpus
from unifast.data.turns import UNKNOWN

EmotionsBySeed = Mapping[int, Ints]  # each seed's answers, for all the rows of a split

_FEWEST_SPEAKERS = 4  # with fewer, an interval over speakers is too wide to say anything


class Estimate(NamedTuple):
    mean: float
    margin: float | None  # unknown from one conversation
    seeds: int

    @property
    def excludes_zero(self) -> bool:
        return self.margin is not None and abs(self.mean) > self.margin


@dataclass(frozen=True)
class Sample:
    """A split's rows, in the groups that were drawn independently of each other."""

    label: Ints
    classes: int
    group: Ints  # a conversation, or below 0 a speaker
    corpus: NDArray[np.str_]

    @classmethod
    def of(cls, corpus: Corpus, rows: Ints, label: Ints, classes: int) -> Self:
        """`label` is that of `rows`. Single clips by one speaker are alike, so they are a group."""
        lengths = [len(talk.utterances) for talk in corpus.conversations]
        group = np.repeat(np.arange(len(lengths)), lengths)[rows]
        speaker = np.array([corpus.utterances[row].speaker or "" for row in rows])
        clips = (np.take(lengths, group) == 1) & (speaker != "") & (label != UNKNOWN)
        speakers, number = np.unique(speaker[clips], return_inverse=True)
        if len(speakers) >= _FEWEST_SPEAKERS:
            group[clips] = -1 - number
        return cls(label, classes, group, by_row(corpus, "corpus")[rows])

    @property
    def utterances(self) -> int:
        return int((self.label != UNKNOWN).sum())

    @property
    def groups(self) -> dict[str, int]:
        """How many there are of each kind."""
        found = np.unique(self.group[self.label != UNKNOWN])
        counts = {"conversation": int((found >= 0).sum()), "speaker": int((found < 0).sum())}
        return {kind: count for kind, count in counts.items() if count}

    def by_corpus(self) -> dict[str, Self]:
        names = dict.fromkeys(filter(None, self.corpus[self.label != UNKNOWN].tolist()))
        return {
            name: replace(self, label=np.where(self.corpus == name, self.label, UNKNOWN))
            for name in names
        }

    def score(self, measure: str, emotions: EmotionsBySeed) -> Estimate | None:
        return self._estimate([self._jackknife(measure, one) for one in emotions.values()])

    def difference(
        self, measure: str, ours: EmotionsBySeed, theirs: EmotionsBySeed
    ) -> Estimate | None:
        """Paired by conversation and by seed, on the seeds that both have."""
        return self._estimate(
            [
                self._jackknife(measure, ours[seed]) - self._jackknife(measure, theirs[seed])
                for seed in sorted(ours.keys() & theirs.keys())
            ]
        )

    def _jackknife(self, measure: str, emotion: Ints) -> Doubles:
        """The score on all groups and then, if there are several, without each."""
        rows = self.label != UNKNOWN
        _, group = np.unique(self.group[rows], return_inverse=True)
        counts = class_counts(self.label[rows], emotion[rows], self.classes, group)
        whole = counts.sum(axis=0, keepdims=True)
        return score_of(np.r_[whole, whole - counts] if len(counts) > 1 else whole, measure)

    def _estimate(self, by_seed: list[Doubles]) -> Estimate | None:
        if not by_seed:
            return None
        scores, without_each = np.array(by_seed)[:, 0], np.mean(by_seed, axis=0)[1:]
        seeds, groups = len(scores), len(without_each)
        if not groups:
            return Estimate(float(scores.mean()), None, seeds)
        # One more utterance each way (Bonett and Price 2012), so that no interval has no width
        # and a handful of utterances is never a real difference.
        pseudo_variance = 2 / self.utterances**2
        parts = [((groups - 1) * without_each.var() + pseudo_variance, groups - 1)]
        if seeds > 1:
            parts.append((scores.var(ddof=1) / seeds, seeds - 1))
        variance = sum(part for part, _ in parts)
        freedom = variance**2 / sum(part**2 / own for part, own in parts)
        return Estimate(float(scores.mean()), float(stdtrit(freedom, 0.975) * variance**0.5), seeds)
