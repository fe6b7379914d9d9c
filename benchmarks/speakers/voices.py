"""How well voices are told apart, with the network that UNIFAST_SPEAKER_MODEL names.

    python benchmarks/speakers/voices.py assembled OUT ravdess=FOLDER cremad=FOLDER ...
    python benchmarks/speakers/voices.py real TURNS.rttm RECORDING...

`real` runs senko on the same recordings, which needs `pip install senko==0.2.2`.
"""

import sys
import time
from collections import defaultdict
from pathlib import Path

import numpy as np
from accuracy import count, right_time
from conversations import conversations

from unifast import Scorer
from unifast.data.conversation import Span
from unifast.data.media.audio import read_sound
from unifast.data.transcripts.rttm import SpeakerTurns
from unifast.models.speakers.clustering import cluster
from unifast.models.speakers.diarization import Diarizer, turns_of
from unifast.models.speakers.network import open_network
from unifast.models.speakers.windows import embed
from unifast.models.speech.detection import find_speech


def listed(turns):
    return list(zip(turns.start, turns.end, turns.speaker, strict=True)) if turns else []


def assembled(out, *corpora):
    Path(out).mkdir(exist_ok=True)
    network, rows = open_network(), defaultdict(list)
    for corpus, folder in (given.split("=") for given in corpora):
        for file, kind, truth in conversations(corpus, Path(folder), "reporting", Path(out)):
            windows = embed(find_speech(file), network)
            free, told = (
                listed(turns_of(windows, cluster(windows, given))) for given in (None, count(truth))
            )
            (right, _, total), (right_if_told, *_) = (
                right_time(truth, free),
                right_time(truth, told),
            )
            surplus = count(free) - count(truth)
            row = right / total, surplus == 0, surplus > 0, right_if_told / total
            groups = ["all", corpus, kind, f"{count(truth)} speakers"]
            for group in groups if count(truth) > 1 else ["1 speaker"]:
                rows[group].append(row)
    print("conversations | how many | right time | right count | too many | time, given the count")
    for group, some in sorted(rows.items()):
        print(f"{group} | {len(some)} | " + " | ".join(f"{x:.1%}" for x in np.mean(some, axis=0)))


def real(rttm, *files):
    import senko

    ours, theirs = Diarizer(), senko.Diarizer(device="cpu", warmup=False)
    ours.load()
    scorer = Scorer.load()

    def scored(file):
        return [(turn.start, turn.end, turn.speaker) for turn in scorer.score(file).utterances]

    def by_senko(file, segments):
        (sound,) = read_sound(file, [Span(file)])
        found = theirs.diarize_samples(sound) or {segments: []}
        return [(turn["start"], turn["end"], turn["speaker"]) for turn in found[segments]]

    systems = {
        "unifast score": scored,
        "unifast, with no words": lambda file: listed(ours(find_speech(file))),
        "senko": lambda file: by_senko(file, "merged_segments"),
        "senko, unmerged": lambda file: by_senko(file, "raw_segments"),
    }
    truths = {Path(f): listed(SpeakerTurns.read(Path(rttm), recording_id(f))) for f in files}
    print("system | right time | of the speech found | right counts | too many | CPU-seconds")
    for name, system in systems.items():
        began = time.process_time()
        found = [(truth, system(file)) for file, truth in truths.items()]
        seconds = time.process_time() - began
        right, covered, total = sum(right_time(*pair) for pair in found)
        surplus = np.array([count(said) - count(truth) for truth, said in found])
        counts = f"{sum(surplus == 0)} of {len(files)} | {sum(surplus > 0)}"
        print(f"{name} | {right / total:.1%} | {right / covered:.1%} | {counts} | {seconds:.1f}")


def recording_id(file):
    return Path(file).stem.replace("ñ", "n")  # one AMI excerpt's file is spelt so


if __name__ == "__main__":
    {"assembled": assembled, "real": real}[sys.argv[1]](*sys.argv[2:])
