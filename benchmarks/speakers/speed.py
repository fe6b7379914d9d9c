"""The speed and memory of telling voices apart, and of scoring 720p video with a transcript.

    python benchmarks/speakers/speed.py voices MINUTES RECORDING
    python benchmarks/speakers/speed.py video MINUTES CLIP...

The input is repeated to that length. Each clip is one utterance, and keeps its own sound.
"""

import resource
import subprocess
import sys
import time
from itertools import accumulate, cycle, pairwise, takewhile
from pathlib import Path
from tempfile import TemporaryDirectory

from unifast import Scorer
from unifast.data.media.recording import Recording
from unifast.models.speakers.diarization import Diarizer
from unifast.models.speech.detection import find_speech

RATE = 25


def ffmpeg(*arguments):
    command = ["ffmpeg", "-v", "error", "-y", *map(str, arguments)]
    subprocess.run(command, check=True, stdin=subprocess.DEVNULL)


def timed(job, seconds):
    began, used = time.perf_counter(), time.process_time()
    outcome = job()
    wall, cpu = time.perf_counter() - began, time.process_time() - used
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    print(f"{seconds / wall:.1f} times real time, {cpu:.1f} CPU-seconds, {peak:.2f} GB: {outcome}")


def voices(folder, seconds, recording):
    speech = find_speech(Path(recording))
    ffmpeg("-i", recording, "-ss", speech[0].start, "-to", speech[-1].end, folder / "once.wav")
    ffmpeg("-stream_loop", -1, "-i", folder / "once.wav", "-t", seconds, folder / "long.wav")
    diarizer = Diarizer()
    diarizer.load()
    timed(lambda: f"{len(diarizer(find_speech(folder / 'long.wav')).names)} speakers", seconds)


def write_video(folder, seconds, clips):
    """The clips in turn as H.264 and 48 kHz stereo AAC, and a transcript that names a speaker."""
    lengths = [int(Recording.probe(Path(clip)).picture_end * RATE) / RATE for clip in clips]
    parts = [
        f"[{n}:v]fps={RATE},trim=0:{length},scale=1280:720,setsar=1[v{n}];"
        f"[{n}:a]aformat=r=48000:cl=stereo,apad,atrim=0:{length}[a{n}];"
        for n, length in enumerate(lengths)
    ]
    joined = "".join(f"[v{n}][a{n}]" for n in range(len(clips))) + f"concat={len(clips)}:1:1"
    inputs = [part for clip in clips for part in ("-i", clip)]
    once, file = folder / "once.mov", folder / "long.mp4"
    coding = ["-preset", "veryfast", "-c:a", "pcm_s16le"]  # which repeats with no gap
    ffmpeg(*inputs, "-filter_complex", "".join(parts) + joined, *coding, once)
    ffmpeg(
        "-stream_loop", -1, "-i", once, "-t", seconds, "-c:v", "copy", "-aac_coder", "fast", file
    )
    edges = takewhile(lambda edge: edge <= seconds, accumulate(cycle(lengths), initial=0))
    rows = [
        f"Ann,{start:.2f},{end:.2f},That makes {n} times that I have asked you about it.\n"
        for n, (start, end) in enumerate(pairwise(edges))
    ]
    file.with_suffix(".csv").write_text("speaker,start,end,text\n" + "".join(rows))
    return file


def video(folder, seconds, *clips):
    time_video(write_video(folder, seconds, clips), seconds, clips[0])


def time_video(file, seconds, warm_up):
    scorer = Scorer.load()
    (cue := file.with_name("warm-up.txt")).write_text("Ann: Hello.")
    scorer.score(warm_up, transcript=cue)  # to load the networks

    def score():
        turns = scorer.score(file, transcript=file.with_suffix(".csv")).utterances
        return f"a face in {sum('visual' in turn.modalities for turn in turns)} of {len(turns)}"

    timed(score, seconds)


if __name__ == "__main__":
    job, minutes, *files = sys.argv[1:]
    with TemporaryDirectory() as folder:
        {"voices": voices, "video": video}[job](Path(folder), 60 * float(minutes), *files)
