"""The speaker's face, out of all those in the picture."""

from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import numpy as np

from unifast.data.arrays import Pixels
from unifast.data.conversation import Span
from unifast.data.media.container import UnreadableMedia
from unifast.data.media.faces import Detector, Face, Sighting, confirm, crop_faces, sight_faces
from unifast.data.media.loudness import Loudness
from unifast.data.media.mouths import Track, watch
from unifast.data.media.video import Footage, in_order, read_footage

PASSAGE = 4.0  # the seconds of an utterance in which mouths are watched
_MOST_FACES = 16  # the largest
_SPEAKING, _ONLY_GUESSED = -2.0, 1.0  # the evidence that a speaker needs, and that a guess forfeits
# The detector misses faces that are turned, dark or moving, as a speaker's often is. Each further
# attempt is made at this place in the passage, if no face has this much evidence by then.
_ATTEMPTS = ((0.1, 1.5), (0.9, 1.0), (0.4, 0.0), (0.6, 0.0), (0.3, -1.0), (0.7, -1.0))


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

    def follow(frame: int, face: Face) -> Track:
        start = Sighting(frame, face._replace(side=face.side * detector.brow_to_chin))
        return watch(footage.passage, footage.passage_times, start, loudness)

    candidates = [
        _Candidate(one, follow(_nearest(footage.passage_times, footage.times[one.frame]), one.face))
        for one in sighted
    ]
    for attempt, (place, enough) in enumerate(_ATTEMPTS):
        if max(one.track.evidence for one in candidates) >= enough:
            break
        frame = int(place * len(footage.passage))
        for face in detector.guess(footage.passage[frame], attempt)[:_MOST_FACES]:
            known = (one.track.faces.get(frame) for one in candidates)
            if not any(other and other.overlaps(face) for other in known):
                candidates += _guessed(footage, follow(frame, face), detector)

    best = max(candidates, key=lambda one: one.track.evidence)
    if best.track.evidence >= _SPEAKING:
        return best.sighting
    others = (one.sighting for one in candidates[1:])
    is_alone = not any(confirm(footage.frames[frame], face, detector) for frame, face in others)
    return sighted[0] if is_alone else None


def _guessed(footage: Footage, track: Track, detector: Detector) -> list[_Candidate]:
    """A face of the passage, unless it is lost before any of the evenly spaced frames."""
    faces, evidence = track
    frame = _nearest(footage.times, footage.passage_times[(min(faces) + max(faces)) // 2])
    if not (face := faces.get(_nearest(footage.passage_times, footage.times[frame]))):
        return []
    face = confirm(footage.frames[frame], face, detector) or face
    return [_Candidate(Sighting(frame, face), Track(faces, evidence - _ONLY_GUESSED))]


def _nearest(times: Sequence[float], time: float) -> int:
    return int(np.abs(np.subtract(times, time)).argmin())
