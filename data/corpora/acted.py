"""What RAVDESS and CREMA-D share: single acted clips whose file names say everything."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from unifast.data.conversation import Conversation, Corpus, Span, Utterance
from unifast.data.corpora.files import AUDIO_SUFFIXES, VIDEO_SUFFIXES, best_of, find
from unifast.data.errors import InputError
from unifast.data.settings import DataSettings

_SUFFIXES = AUDIO_SUFFIXES + VIDEO_SUFFIXES
_DEPTH = 2  # folders down


@dataclass(frozen=True)
class ActedCorpus:
    """`stem` captures `actor`, `emotion` and `take`, which is equal for one performance's files.

    The few scripted sentences are the same in every emotion, so the clips carry no text.
    """

    name: str
    stem: re.Pattern[str]
    labels: Mapping[str, str]

    def recognises(self, path: Path) -> bool:
        return any(self._clips(path))

    def owns(self, file: Path) -> bool:
        is_clip = self.stem.fullmatch(file.stem) and file.suffix.lower() in _SUFFIXES
        return bool(is_clip) and len(file.parts) <= _DEPTH + 1

    def read(self, path: Path, settings: DataSettings) -> Corpus:
        takes: defaultdict[str, dict[Path, re.Match[str]]] = defaultdict(dict)
        for file, fields in self._clips(path):
            takes[fields["take"]][file] = fields
        turns = [self._utterance(takes[take]) for take in sorted(takes)]
        # Names sort by emotion, so any grouping would leak the label through position.
        conversations = tuple(Conversation(turn.id, (turn,)) for turn in turns)
        return Corpus(self.name, path, conversations, tuple(self.labels.values()))

    def _clips(self, root: Path) -> Iterator[tuple[Path, re.Match[str]]]:
        for file in find(root, "*.*", _DEPTH):
            fields = self.stem.fullmatch(file.stem)
            if fields and file.suffix.lower() in _SUFFIXES:
                yield file, fields

    def _utterance(self, take: Mapping[Path, re.Match[str]]) -> Utterance:
        files = sorted(take, key=lambda file: file.name)
        video = best_of(files, VIDEO_SUFFIXES)
        sound = best_of(files, _SUFFIXES) or files[0]
        fields = take[sound]
        if fields["emotion"] not in self.labels:
            raise InputError(f"{sound}: unknown label {fields['emotion']!r} in the name")
        return Utterance(
            id=sound.stem,
            speaker=fields["actor"],
            audio=Span(sound),
            video=Span(video) if video else None,
            label=self.labels[fields["emotion"]],
            place=str(sound),
        )
