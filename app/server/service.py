"""Scoring what requests bring, within the limits, and keeping none of it."""

import asyncio
from collections.abc import Iterable, Iterator, Sized
from contextlib import contextmanager
from pathlib import Path

from fastapi import HTTPException

from unifast.app.inference.inputs import Input, is_corpus, is_transcript
from unifast.app.inference.options import Options
from unifast.app.inference.reader import Reading
from unifast.app.inference.results import Scores
from unifast.app.inference.scorer import Scorer
from unifast.app.server.jobs import Job, Lane
from unifast.app.server.schemas import Dialogue, Limits, Upload
from unifast.app.server.uploads import UploadFolders, as_file
from unifast.data.errors import InputError
from unifast.data.media.container import OverlongMedia
from unifast.data.notes import without_folders

_MOST_OVERLAP = 2  # times the limit on seconds that a transcript's turns may add up to


class Service:
    """Text and recordings have a lane each, so a dialogue never waits for a long recording."""

    def __init__(self, scorer: Scorer, limits: Limits) -> None:
        self.scorer, self.limits, self._folders = scorer, limits, UploadFolders()
        self._text, self._media = Lane(), Lane()

    async def score_dialogue(self, dialogue: Dialogue, job: Job) -> Scores:
        self._check_count(dialogue.utterances)
        with _as_refusal():
            turns = [turn.model_dump() for turn in dialogue.utterances]
            reading = await asyncio.to_thread(Reading.of_turns, turns)
            return await self._score(reading, dialogue, job)

    async def score_upload(self, upload: Upload, job: Job) -> Scores:
        given = {"media": upload.media, "transcript": upload.transcript, "rttm": upload.rttm}
        with self._folders.new() as folder:
            files = {
                field: await asyncio.to_thread(as_file, file, Path(folder, field))
                for field, file in given.items()
                if file
            }
            with _as_refusal(files.values()):
                reading = await asyncio.to_thread(self._read, **files)
                return await self._score(reading, upload, job)

    def _read(
        self, media: Path | None = None, transcript: Path | None = None, rttm: Path | None = None
    ) -> Reading:
        if not (main := media or transcript):
            raise InputError("send a file as `media`, as `transcript`, or both")
        words = transcript or (main if is_transcript(main) or is_corpus(main) else None)
        for field, file in {"transcript": words, "rttm": rttm}.items():
            if file and file.stat().st_size > self.limits.text_bytes:
                raise _past_limit(field, self.limits.text_bytes, "bytes")
        return Reading.of_input(Input(main, media and transcript, rttm, is_upload=True))

    async def _score(self, reading: Reading, options: Options, job: Job) -> Scores:
        """Everything that can be refused is refused before the wait for a lane."""
        self._check_count(reading.utterances)
        if reading.recording:
            spans = ((turn.start or 0, turn.end or 0) for turn in reading.utterances)
            heard = sum(max(end - start, 0) for start, end in spans)
            if max(reading.recording.length, heard / _MOST_OVERLAP) > self.limits.seconds:
                raise _past_limit("media", self.limits.seconds, "seconds")
        self.scorer.check(reading, options)
        lane = self._media if reading.recording else self._text
        return await job.run(lane, lambda: self.scorer.score_reading(reading, options))

    def _check_count(self, utterances: Sized) -> None:
        if len(utterances) > self.limits.utterances:
            raise _past_limit("utterances", self.limits.utterances, "in a request")


@contextmanager
def _as_refusal(files: Iterable[Path] = ()) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        status = 413 if isinstance(error, OverlongMedia) else 422
        raise HTTPException(status, without_folders(str(error), files)) from error


def _past_limit(field: str, most: float, unit: str) -> HTTPException:
    return HTTPException(413, f"{field}: over the limit of {most:,.0f} {unit}")
