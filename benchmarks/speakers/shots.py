"""Cut single faces out of real footage, and sort them into speakers and listeners.

    python benchmarks/speakers/shots.py YUNET.onnx LR-ASD OUT CLIP...

YuNet finds the faces and LR-ASD, a checkout of that active-speaker network, labels them, so the
product's own detector and rule have no part in it. It needs `python_speech_features`.
"""

import subprocess
import sys
from pathlib import Path

import av
import cv2
import numpy as np
import torch
from python_speech_features import mfcc
from scipy.ndimage import median_filter

from unifast.data.conversation import Span
from unifast.data.media.audio import read_sound

RATE, STEP = 25, 5  # frames a second, and between detections
SHORTEST, LONGEST = 1.5, 5  # seconds
SMALLEST = 0.15  # of the picture's height
TILE = 2.4  # faces


def frames_of(clip):
    with av.open(clip) as media:
        frames = list(media.decode(video=0))
    times = np.array([frame.time for frame in frames]) - frames[0].time
    return [frames[np.abs(times - time).argmin()] for time in np.arange(0, times[-1], 1 / RATE)]


def tracks_of(frames, yunet):
    """Runs of `(frame, x, y, side)` in which a face shows both eyes and stays in place."""
    tracks, before, size = [], None, (180 * frames[0].width // frames[0].height, 180)
    yunet.setInputSize(size)
    for number in range(0, len(frames), STEP):
        small = frames[number].reformat(*size, "bgr24").to_ndarray()
        is_cut = before is None or cv2.absdiff(small, before).mean() > 20
        before, rows = small, yunet.detect(small)[1]
        for left, top, width, height, eye, _, other, *_ in [] if rows is None else rows:
            if height < SMALLEST * 180 or abs(eye - other) < 0.3 * width:
                continue
            face = np.array([left + width / 2, top + height / 2, height]) * frames[0].height / 180
            for track in tracks:
                is_near = abs(track[-1][1:] - face).max() < 0.3 * face[2]
                if track[-1][0] == number - STEP and is_near and not is_cut:
                    track.append(np.array([number, *face]))
                    break
            else:
                tracks.append([np.array([number, *face])])
    tracks = [np.array(track[: LONGEST * RATE // STEP]) for track in tracks]
    return [track for track in tracks if track[-1, 0] - track[0, 0] >= SHORTEST * RATE]


def speaking_share(network, frames, track, sound):
    numbers = np.arange(track[0, 0], track[-1, 0]).astype(int)
    boxes = [np.interp(numbers, track[:, 0], column) for column in track[:, 1:].T]
    faces = []
    for number, x, y, side in zip(numbers, *(median_filter(b, 13) for b in boxes), strict=True):
        grey = frames[number].to_ndarray(format="gray")
        face = cv2.getRectSubPix(grey, (round(0.7 * side),) * 2, (x, y + 0.2 * side))
        faces.append(cv2.resize(face, (112, 112)))
    cepstra = mfcc(np.pad(sound, (0, 16_000)) * 32768)[4 * numbers[0] : 4 * numbers[-1] + 4]
    with torch.no_grad():
        both, _ = network.model(*(torch.tensor(np.array([x])).float() for x in (cepstra, faces)))
        return float((network.lossAV.FC(both)[:, 1] > 0).float().mean())


def load_network(checkout):
    sys.path.insert(0, checkout)
    from loss import lossAV, lossV
    from model.Model import ASD_Model

    network = torch.nn.Module()
    network.model, network.lossAV, network.lossV = ASD_Model(), lossAV(), lossV()
    weights = Path(checkout, "weight/finetuning_TalkSet.model")
    network.load_state_dict(torch.load(weights, "cpu", weights_only=True))
    return network.eval()


def write_tile(clip, track, height, file):
    x, y, side = np.median(track[:, 1:], axis=0)
    tile = min(TILE * side, height)
    crop = f"crop={tile:.0f}:{tile:.0f}:{x - tile / 2:.0f}:{y - tile / 2:.0f},scale=480:480"
    times = ["-ss", str(track[0, 0] / RATE), "-to", str(track[-1, 0] / RATE)]
    coding = ["-crf", "18", "-preset", "ultrafast", "-ac", "1", "-threads", "1"]
    file.parent.mkdir(parents=True, exist_ok=True)
    command = ["ffmpeg", "-v", "error", "-y", "-i", clip, *times, "-vf", crop, *coding, file]
    subprocess.run(command, check=True, stdin=subprocess.DEVNULL)


if __name__ == "__main__":
    detector, checkout, out, *clips = sys.argv[1:]
    yunet, network = (
        cv2.FaceDetectorYN.create(detector, "", (320, 180), 0.6),
        load_network(checkout),
    )
    for clip in map(Path, clips):
        frames, (sound,) = frames_of(clip), read_sound(clip, [Span(clip)])
        for number, track in enumerate(tracks_of(frames, yunet)):
            share = speaking_share(network, frames, track, sound)
            if share >= 0.7 or share <= 0.05:
                file = Path(
                    out, "speaking" if share > 0.5 else "listening", f"{clip.stem}-{number}.mp4"
                )
                write_tile(clip, track, frames[0].height, file)
