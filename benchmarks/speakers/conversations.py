"""Conversations assembled from real voices, with the truth of who speaks when.

Each corpus's speakers are halved: one half is for choosing settings, the other for reporting.
"""

import wave
from collections import defaultdict
from dataclasses import replace
from functools import cache
from itertools import product

import numpy as np
from scipy.signal import butter, fftconvolve, sosfilt

from unifast.data.media.audio import SAMPLE_RATE, read_sound
from unifast.models.speech.detection import find_speech

# For each corpus: its clips, and the speaker of a clip.
CORPORA = {
    "ravdess": ("*.*", lambda clip: clip.stem[-2:] if clip.stem.startswith("03-01-") else None),
    "cremad": ("1*_*.wav", lambda clip: clip.stem[:4]),
    "librispeech": ("*.flac", lambda clip: clip.stem.split("-")[0]),
    "speechocean": ("*.WAV", lambda clip: clip.parent.name),
}
HALVES = ("tuning", "reporting")
MARGIN = 0.128  # seconds that the detector adds on either side of speech
LONGEST_CLIP = 8
KINDS = (*("clean", "telephone", "clean", "room") * 2, "long", "overlap", "brisk")
TURNS = {"long": 60, "overlap": 30}


def telephone(sound, random):
    """300 to 3,400 Hz, with line noise 30 dB below the speech."""
    band = butter(6, (300, 3400), "bandpass", fs=SAMPLE_RATE, output="sos")
    return sosfilt(band, sound + random.normal(0, sound.std() / 30, len(sound)))


def room(sound, random):
    """An echo as strong as the voice that lasts 0.4 s, and a rumble 15 dB below both."""
    echo = random.normal(size=SAMPLE_RATE * 2 // 5) * np.logspace(0, -3, SAMPLE_RATE * 2 // 5)
    sound = sound + fftconvolve(sound, echo / np.linalg.norm(echo))[: len(sound)]
    rumble = sosfilt(butter(1, 300, fs=SAMPLE_RATE, output="sos"), random.normal(size=len(sound)))
    return sound + rumble * sound.std() / rumble.std() / 5.6


CHANNELS = {"telephone": telephone, "brisk": telephone, "room": room}


def voices(corpus, folder, half):
    pattern, speaker_of = CORPORA[corpus]
    clips = defaultdict(list)
    for clip in sorted(folder.rglob(pattern)):
        clips[speaker_of(clip)].append(clip)
    names = sorted(name for name in clips if name and len(clips[name]) >= 10)
    middle = len(names) // 2
    return {name: clips[name] for name in (names[:middle] if half == "tuning" else names[middle:])}


def assemble(clips, count, turns, random, file, kind="clean"):
    """Writes `turns` turns of `count` speakers, and gives their `(start, end, speaker)`.

    A turn is one or two clips, in whatever emotion they come, and none is used twice. Everyone
    speaks at least twice, in unequal shares. Gaps are 0.05 to 0.8 s, over a faint hiss. In the
    kind "overlap", every other new speaker starts 0.5 to 2 s before the last one ends, and
    "brisk" is a telephone call with no gaps.
    """
    cast = random.choice(sorted(clips), count, replace=False)
    unused = {name: list(random.permutation(clips[name])) for name in cast}
    shares = random.dirichlet([3] * count)
    order = random.permutation([*cast, *cast, *random.choice(cast, turns - 2 * count, p=shares)])
    mix, truth, clock = np.zeros(turns * 60 * SAMPLE_RATE), [], 0.15 * (kind == "brisk")
    for name in order:
        for _ in range(min(len(unused[name]), random.integers(1, 3))):
            start = clock + random.uniform(*((-0.15, 0.15) if kind == "brisk" else (0.05, 0.8)))
            if kind == "overlap" and truth and truth[-1][2] != name and random.random() < 0.5:
                own = [end for _, end, speaker in truth if speaker == name]
                start = max(0, clock - random.uniform(0.5, 2), *own)
            sound, speech = _trimmed(unused[name].pop())
            mix[round(start * SAMPLE_RATE) :][: len(sound)] += sound
            truth += [(start + first, start + last, str(name)) for first, last in speech]
            clock = max(clock, start + len(sound) / SAMPLE_RATE)
    mix = mix[: round((clock + 0.5) * SAMPLE_RATE)]
    mix = CHANNELS[kind](mix, random) if kind in CHANNELS else mix
    write_sound(file, mix + random.normal(0, 2e-4, len(mix)))
    return truth


def write_sound(file, sound):
    with wave.open(str(file), "wb") as out:
        out.setparams((1, 2, SAMPLE_RATE, 0, "NONE", ""))
        out.writeframes((sound.clip(-1, 1) * 32767).astype("<i2").tobytes())


@cache
def _trimmed(clip):
    """The clip from its first word on, at one level for all, and the times of speech in it."""
    spans = [span for span in find_speech(clip) if span.end - span.start > 3 * MARGIN]
    if not spans:
        return np.zeros(0), []
    spans = spans[:1] + [span for span in spans[1:] if span.end - spans[0].start <= LONGEST_CLIP]
    first, last = spans[0].start + MARGIN / 2, spans[-1].end - MARGIN / 2
    (sound,) = read_sound(clip, [replace(spans[0], start=first, end=last)])
    speech = [(span.start + MARGIN - first, span.end - MARGIN - first) for span in spans]
    return sound * 0.04 / sound.std(), speech


def conversations(corpus, folder, half, out, kinds=KINDS):
    """One of each of `kinds` for every count from one to four, as `(file, kind, truth)`."""
    clips = voices(corpus, folder, half)
    for count, (number, kind) in product(range(1, 5), enumerate(kinds)):
        random = np.random.default_rng([HALVES.index(half), count, number, *corpus.encode()])
        file = out / f"{corpus}-{count}-{number}-{kind}.wav"
        turns = TURNS.get(kind) or random.integers(2 * count + 2, 2 * count + 13)
        yield file, kind, assemble(clips, count, turns, random, file, kind)
