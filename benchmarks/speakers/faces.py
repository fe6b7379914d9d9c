"""How often the speaker's face is chosen in side-by-side composites.

    python benchmarks/speakers/faces.py SHOTS OUT [--half tuning] [--yunet FILE]

SHOTS is what shots.py made, and the composites are kept in OUT.
"""

import argparse
from collections import defaultdict
from pathlib import Path

from composites import WIDTH, composites

from unifast.data.conversation import Span
from unifast.data.media.active_speaker import PASSAGE, find_speaker
from unifast.data.media.faces import CascadeDetector, YuNetDetector, sight_faces
from unifast.data.media.loudness import Loudness
from unifast.data.media.video import read_footage

FRAMES = 4


def side(sighting):
    return sighting and ("left" if sighting.face.x < WIDTH / 2 else "right")


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("shots", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("--half", default="reporting")
    parser.add_argument("--yunet", type=Path)
    given = parser.parse_args()
    given.out.mkdir(exist_ok=True)
    detectors = {"cascade": CascadeDetector()}
    if given.yunet:
        detectors["YuNet"] = YuNetDetector(given.yunet)

    rows = defaultdict(list)
    for file, case, truth, is_larger in composites(given.shots, given.half, given.out):
        ((_, footage),) = read_footage(file, [Span(file)], FRAMES, PASSAGE)
        largest = next(iter(sight_faces(footage.frames, detectors["cascade"])), None)
        chosen = [find_speaker(footage, one, Loudness(file)) for one in detectors.values()]
        row = [(side(one) == truth, side(one) not in (truth, None)) for one in (largest, *chosen)]
        for name in [case, *(["speaker " + ("larger" if is_larger else "smaller")] * bool(truth))]:
            rows[name].append(row)

    print(" | ".join(["right (wrong face)", "turns", "the largest", *detectors]))
    for name, some in sorted(rows.items()):
        shares = [
            "{:.0%} ({:.0%})".format(*(sum(kind) / len(some) for kind in zip(*column, strict=True)))
            for column in zip(*some, strict=True)
        ]
        print(" | ".join([name, str(len(some)), *shares]))


if __name__ == "__main__":
    main()
