"""One conversation, as the page's templates and scripts need it."""

from collections import Counter
from collections.abc import Sequence
from hashlib import sha256
from pathlib import Path

from unifast.app.inference.outputs.records import media_path
from unifast.app.inference.outputs.review.timeline import Timeline
from unifast.app.inference.results import ScoredUtterance
from unifast.app.inference.summary import Moment, Summary, is_emotional, shown_emotion


class ConversationView:
    def __init__(
        self, anchor: str, summary: Summary, turns: Sequence[ScoredUtterance], unsure_below: float
    ) -> None:
        self.anchor, self.summary, self.turns = anchor, summary, turns
        self.emotions = [shown_emotion(turn, unsure_below) for turn in turns]
        self.counts = Counter(self.emotions)
        self.timeline = Timeline(turns, self.emotions)
        self.speakers = {one.name: number for number, one in enumerate(summary.speakers)}
        self._numbers = {turn.id: number for number, turn in enumerate(turns, start=1)}

    def number_of(self, moment: Moment) -> int:
        return self._numbers[moment.id]

    @property
    def mood(self) -> list[dict[str, float]]:
        """Each stretch's shares of the emotions proper; beside neutral they would be slivers."""
        return [
            {name: share for name, share in stretch.emotions.items() if is_emotional(name)}
            for stretch in self.summary.mood
        ]

    @property
    def mood_peak(self) -> float:
        return max(sum(shares.values()) for shares in self.mood)

    def for_script(self, labels: Sequence[str], folder: Path | None) -> dict[str, object]:
        files = {span.path: None for turn in self.turns if (span := turn.video or turn.audio)}
        sources = {path: number for number, path in enumerate(files)}
        heard = {turn.audio.path for turn in self.turns if turn.audio}
        seen = {turn.video.path for turn in self.turns if turn.video}

        def clip(turn: ScoredUtterance) -> tuple[int, float, float | None] | None:
            if span := turn.video or turn.audio:
                return sources[span.path], span.start, span.end
            # Times alone will do where there is one recording, or where the reader may choose one.
            return None if turn.start is None or len(sources) > 1 else (0, turn.start, turn.end)

        turns = [
            {
                "speaker": self.speakers[turn.speaker],
                "emotion": emotion,
                "confidence": round(turn.confidence or 0, 4),
                "percents": [round(100 * turn.probabilities.get(name, 0)) for name in labels],
                "clip": clip(turn),
                "mark": (mark.lane, mark.left, mark.width, mark.height),
            }
            for turn, emotion, mark in zip(
                self.turns, self.emotions, self.timeline.marks, strict=True
            )
        ]
        return {
            "key": self._fingerprint(),
            "speakers": list(self.speakers),
            "sources": [
                {"path": media_path(path, folder), "sound": path in heard, "picture": path in seen}
                for path in sources
            ],
            "turns": turns,
        }

    def _fingerprint(self) -> str:
        """Corrections are kept under it. It leaves out the scores, so they outlast a new model."""
        content = [(turn.id, turn.start, turn.end, turn.text) for turn in self.turns]
        return sha256(ascii((self.summary.conversation, content)).encode()).hexdigest()[:32]
