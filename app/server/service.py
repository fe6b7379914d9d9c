"""Scoring what requests bring, within the limits, and keeping none of it."""

import asyncio
import os
import re
import shutil
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from fastapi import HTTPException, UploadFile

from unifast.app.inference.inputs import is_corpus, is_transcript
from unifast.app.inference.reader import Reading
from unifast.app.inference.results import Scores
from unifast.app.inference.scorer import Scorer
from unifast.app.server.schemas import Dialogue, Limits
from unifast.data.conversation import Utterance
from unifast.data.errors import InputError
from unifast.data.media.container import OverlongMedia
from unifast.data.media.recording import Recording
from unifast.data.transcripts import read_transcript

_MOST_OVERLAP = 2  # times the limit on seconds that a transcript's turns may add up to


class Service:
    """Text and recordings have a thread each, so a dialogue never waits for a long recording."""

    def __init__(self, scorer: Scorer, limits: Limits) -> None:
        self.scorer, self.limits = scorer, limits
        self._text, self._media = ThreadPoolExecutor(1), ThreadPoolExecutor(1)

    async def score_dialogue(self, dialogue: Dialogue) -> Scores:
        turns = [
            Utterance("", speaker=(turn.speaker or "").strip() or None, text=turn.text)
            for turn in dialogue.utterances
        ]
        self._check(turns)
        try:
            return await _on(self._text, lambda: self._score(_REQUEST, turns))
        except InputError as error:
            raise HTTPException(422, str(error)) from error

    async def score_upload(self, media: UploadFile | None, transcript: UploadFile | None) -> Scores:
        with TemporaryDirectory(prefix="unifast-") as folder:

            def plain(text: str) -> str:
                return re.sub(rf"{re.escape(folder + os.sep)}\w+.", "", text)

            try:
                lane, job = await asyncio.to_thread(self._admit, media, transcript, Path(folder))
                scores = await _on(lane, job)
            except InputError as error:
                status = 413 if isinstance(error, OverlongMedia) else 422
                raise HTTPException(status, plain(str(error))) from error
            return replace(scores, notes=[plain(note) for note in scores.notes])

    def _admit(
        self, media: UploadFile | None, transcript: UploadFile | None, folder: Path
    ) -> tuple[ThreadPoolExecutor, Callable[[], Scores]]:
        """Everything that can be refused is refused here, before the wait for a thread."""
        recording, words = (
            _saved(media, folder / "media"),
            _saved(transcript, folder / "transcript"),
        )
        turns: list[Utterance] = []
        if words:
            if words.stat().st_size > self.limits.text_bytes:
                raise _past_limit("transcript", self.limits.text_bytes, "bytes")
            turns = read_transcript(words)  # never a manifest, which would name files
            self._check(turns)
        if not recording:
            if not words:
                raise InputError("send a file as `media`, as `transcript`, or both")
            return self._text, lambda: self._score(words, turns)

        if is_corpus(recording) or is_transcript(recording):
            raise InputError(f"media: {recording} is not a recording")
        heard = sum((turn.end or 0) - (turn.start or 0) for turn in turns)
        probed = Recording.probe(recording)
        if max(probed.length, heard / _MOST_OVERLAP) > self.limits.seconds:
            raise _past_limit("media", self.limits.seconds, "seconds")
        return self._media, lambda: self._score(
            recording, *self.scorer.reader.listen(probed, turns)
        )

    def _score(self, path: Path, turns: Sequence[Utterance], notes: Sequence[str] = ()) -> Scores:
        return self.scorer.score_reading(Reading.of(path, turns, notes))

    def _check(self, turns: Sequence[Utterance]) -> None:
        if len(turns) > self.limits.utterances:
            raise _past_limit("utterances", self.limits.utterances, "in a request")


_REQUEST = Path("request")


async def _on(lane: ThreadPoolExecutor, job: Callable[[], Scores]) -> Scores:
    return await asyncio.get_running_loop().run_in_executor(lane, job)


def _past_limit(field: str, most: float, unit: str) -> HTTPException:
    return HTTPException(413, f"{field}: over the limit of {most:,.0f} {unit}")


def _saved(upload: UploadFile | None, folder: Path) -> Path | None:
    """The upload under a harmless form of its name, which tells its format and is its title."""
    if upload is None or not (upload.filename or upload.size):  # a form's empty file field
        return None
    name = re.sub(r"[^\w .-]", "_", re.split(r"[/\\]", upload.filename or "")[-1])[-60:]
    folder.mkdir()
    path = folder / (name.strip(". ") or folder.name)
    with path.open("wb") as file:
        shutil.copyfileobj(upload.file, file)
    return path
