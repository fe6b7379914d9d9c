"""The speaker's face as a few square crops."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from unifast.data.cache import file_digest
from unifast.data.conversation import Span
from unifast.data.errors import reading
from unifast.models.encoders.base import MediaEncoder, Piece
from unifast.models.encoders.hub import hub_file
from unifast.models.encoders.settings import VisualSettings

if TYPE_CHECKING:  # OpenCV is imported only once there is a picture
    from unifast.data.media.faces import Detector

_FACE_CHOICE = 2  # raise it whenever other faces come to be chosen, so that none is served stale


class VisualEncoder(MediaEncoder[VisualSettings]):
    modality = "visual"
    batch_length = 2048

    @cached_property
    def yunet_file(self) -> Path | None:
        if self.settings.detector == "cascade":
            return None
        if self.settings.detector == "yunet":
            return hub_file("opencv/face_detection_yunet", "face_detection_yunet_2023mar.onnx")
        return Path(self.settings.detector)

    @cached_property
    def detector(self) -> "Detector":
        from unifast.data.media.faces import CascadeDetector, YuNetDetector

        return YuNetDetector(self.yunet_file) if self.yunet_file else CascadeDetector()

    @property
    def identity(self) -> object:
        if self.yunet_file is None:
            return super().identity, _FACE_CHOICE
        with reading(self.yunet_file):
            return super().identity, _FACE_CHOICE, file_digest(self.yunet_file)

    def cut_file(self, path: Path, spans: Sequence[Span]) -> Iterator[list[Piece]]:
        from unifast.data.media.active_speaker import speakers_crops
        from unifast.data.media.faces import crop_portrait, enlarged_in_grey
        from unifast.data.media.video import is_picture, read_picture

        thumbnail = self.settings.thumbnail
        size = thumbnail or self.settings.size
        if is_picture(path):
            each = iter([crop_portrait(read_picture(path), self.detector, size)] * len(spans))
        else:
            each = speakers_crops(path, spans, self.detector, self.settings.frames, size)
        for crops in each:
            yield (
                [enlarged_in_grey(one, self.settings.size) for one in crops] if thumbnail else crops
            )
