"""Two real faces side by side, with the sound of one of them or of neither."""

import subprocess
from itertools import cycle, permutations
from pathlib import Path

import numpy as np

from unifast.data.media.recording import Recording

WIDTH, HEIGHT = 960, 540
SIZES = (480, 300)  # of a shot, in pixels; its face is about 0.4 of that


def shots(folder, kind, half):
    """The first five episodes are for choosing settings, and all else is for reporting."""
    files = sorted(Path(folder, kind).glob("*.mp4"))
    return [file for file in files if file.match("*S01E0[1-5]*") == (half == "tuning")]


def write_composite(file, left, right, sound, sizes):
    seconds = min(Recording.probe(shot).picture_end for shot in (left, right, sound))
    halves = [
        f"[{side}:v]setpts=PTS-STARTPTS,scale=-2:{size},crop='min(iw,{WIDTH // 2})':ih,"
        f"pad={WIDTH // 2}:{HEIGHT}:-1:-1,setsar=1,fps=30[half{side}]"
        for side, size in enumerate(sizes)
    ]
    inputs = [part for shot in (left, right, sound) for part in ("-i", shot)]
    graph = ["-filter_complex", ";".join([*halves, "[half0][half1]hstack[v]"])]
    coding = ["-preset", "superfast", "-threads", "1", "-t", str(seconds)]
    command = ["ffmpeg", "-v", "error", "-y", *inputs, *graph, "-map", "[v]", "-map", "2:a"]
    subprocess.run([*command, *coding, file], check=True, stdin=subprocess.DEVNULL)


def casts(folder, half):
    """Gives `(case, shot, other, sound)`. Each speaking shot is heard beside each kind of face."""
    random, speaking = np.random.default_rng(0), shots(folder, "speaking", half)
    listening = shots(folder, "listening", half)

    def besides(shot, others):
        return random.choice([one for one in others if one != shot])

    for shot in speaking:
        yield "beside a listener", shot, besides(shot, listening), shot
    for shot in speaking:
        yield "beside someone saying other words", shot, besides(shot, speaking), shot
    for shot, sound in zip(cycle(listening), speaking[::2]):
        yield "two listeners", shot, besides(shot, listening), sound
    for shot, other in permutations([one for one in speaking if one.match("1001_DFA_*")], 2):
        yield "beside the same actor saying the same words", shot, other, shot


def composites(folder, half, out):
    """Gives `(file, case, the speaker's side or None, whether the speaker is the larger)`."""
    for number, (case, shot, other, sound) in enumerate(casts(folder, half)):
        is_left, is_larger = number % 4 < 2, number % 2 == 0
        file = out / f"{half}-{number}.mp4"
        if not file.exists():
            pair = (shot, other) if is_left else (other, shot)
            write_composite(file, *pair, sound, SIZES[:: 1 if is_left == is_larger else -1])
        yield file, case, ("left" if is_left else "right") if shot == sound else None, is_larger
