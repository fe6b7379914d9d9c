"""The speaker's face, out of all those in the picture."""

from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import numpy as np

from unifast.data.arrays import Pixels
from unifast.data.conversation import Span
from unifast.data.media.container import UnreadableMedia
from unifast.data.media.faces import Detector, Sighting, confirm, crop_faces, sight_faces
from unifast.data.media.loudness import Loudness
from unifast.data.media.mouths import Track, watch
from unifast.data.media.video import Footage, in_order, read_footage

PASSAGE = 4.0  # the seconds of an utterance in which mouths are watched
_MOST_FACES = 16  # the largest
_ATTEMPTS = (0.1, 0.9, 0.4, 0.6, 0.3, 0.7)  # where in the passage further faces are looked for
# Evidence: what ends that search, what a speaker has at least, and what a guessed face forfeits.
_CLEAR, _SPEAKING, _ONLY_GUESSED = 3.0, -2.0, 1.0


class _Candidate(NamedTuple):
    sighting: Sighting  # in the evenly spaced frames
    track: Track  # through the passage


def speakers_crops(
    path: Path, spans: Sequence[Span], detector: Detector, count: int, size: int
) -> Iterator[list[Pixels]]:
    """For each span, crops of its speaker's face from `count` evenly spaced frames."""
    loudness = Loudness(path)

    def crop(number: int, footage: Footage) -> tuple[int, list[Pixels]]:
        speaker = find_speaker(footage, detector, loudness)
        return number, crop_faces(footage.frames, detector, size, speaker) if speaker else []

    def while_decoding() -> Iterator[tuple[int, list[Pixels]]]:
        """One span is searched while the next is decoded."""
        jobs: list[Future[tuple[int, list[Pixels]]]] = []
        with ThreadPoolExecutor(1) as worker:
            try:
                for numbered in read_footage(path, spans, count, PASSAGE):
                    jobs.append(worker.submit(crop, *numbered))
                    if len(jobs) > 2:
                        yield jobs.pop(0).result()
            except UnreadableMedia:
                yield from (job.result() for job in jobs)
                raise
            yield from (job.result() for job in jobs)

    return in_order(while_decoding())


def find_speaker(footage: Footage, detector: Detector, loudness: Loudness) -> Sighting | None:
    """Of several faces, the one that speaks, if any does. A face that is alone is always taken."""
    sighted = sight_faces(footage.frames, detector)[:_MOST_FACES]
    if not sighted or not footage.passage:
        return next(iter(sighted), None)

    candidates = []
    for sighting in sighted:
        frame = _nearest(footage.passage_times, footage.times[sighting.frame])
        track = watch(
            footage.passage, footage.passage_times, Sighting(frame, sighting.face), loudness
        )
        candidates.append(_Candidate(sighting, track))
    # The detector misses faces that are turned, dark or moving, as a speaker's often is.
    for attempt in range(len(_ATTEMPTS)):
        if max(one.track.evidence for one in candidates) < _CLEAR and len(candidates) < _MOST_FACES:
            candidates += _guessed(footage, attempt, candidates, detector, loudness)

    best = max(candidates, key=lambda one: one.track.evidence)
    if best.track.evidence >= _SPEAKING:
        return best.sighting
    others = (one.sighting for one in candidates[1:])
    is_alone = not any(confirm(footage.frames[frame], face, detector) for frame, face in others)
    return sighted[0] if is_alone else None


def _guessed(
    footage: Footage,
    attempt: int,
    known: Sequence[_Candidate],
    detector: Detector,
    loudness: Loudness,
) -> list[_Candidate]:
    """The faces not yet `known` that this attempt finds, and follows to an evenly spaced frame."""
    frame = int(_ATTEMPTS[attempt] * len(footage.passage))
    taken = [one.track.faces[frame] for one in known if frame in one.track.faces]
    found = []
    for face in detector.guess(footage.passage[frame], attempt):
        if any(map(face.overlaps, taken)):
            continue
        faces, evidence = watch(
            footage.passage, footage.passage_times, Sighting(frame, face), loudness
        )
        first, last = (footage.passage_times[end(faces)] for end in (min, max))
        times = footage.times
        shown = _nearest(times, (first + last) / 2)
        if first <= times[shown] <= last:
            face = faces[_nearest(footage.passage_times, times[shown])]
            face = confirm(footage.frames[shown], face, detector) or face
            found.append(_Candidate(Sighting(shown, face), Track(faces, evidence - _ONLY_GUESSED)))
    return found


def _nearest(times: Sequence[float], time: float) -> int:
    return int(np.abs(np.subtract(times, time)).argmin())
