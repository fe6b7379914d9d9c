"""Two real faces side by side, with the sound of one of them or of neither."""

import subprocess
from pathlib import Path

import numpy as np

from unifast.data.media.recording import Recording

WIDTH, HEIGHT = 960, 540
SIZES = (480, 300)  # of a shot, in pixels; its face is about 0.4 of that
CASES = {  # the shot that is heard, if it is shown, and the other
    "beside a listener": ("speaking", "listening"),
    "beside someone saying other words": ("speaking", "speaking"),
    "two listeners": ("listening", "listening"),
}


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


def composites(folder, half, out):
    """Gives `(file, case, the speaker's side or None, whether the speaker is the larger)`.

    Every speaking shot is used in each case with a speaker, and sides and sizes take turns.
    """
    random, speaking = np.random.default_rng(0), shots(folder, "speaking", half)
    for turn, (case, kinds) in enumerate(CASES.items()):
        own, others = (shots(folder, kind, half) for kind in kinds)
        has_speaker = kinds[0] == "speaking"
        for number, sound in enumerate(speaking if has_speaker else speaking[::2]):
            shot = sound if has_speaker else own[number % len(own)]
            other = random.choice([one for one in others if one != shot])
            is_left, is_larger = number % 4 < 2, (number + turn) % 2 == 0
            file = out / f"{half}-{turn}-{number}.mp4"
            if not file.exists():
                pair = (shot, other) if is_left else (other, shot)
                write_composite(file, *pair, sound, SIZES[:: 1 if is_left == is_larger else -1])
            yield file, case, ("left" if is_left else "right") if has_speaker else None, is_larger
