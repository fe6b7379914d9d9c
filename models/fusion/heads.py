"""The table of fusion heads."""

from collections.abc import Mapping

from unifast.data.conversation import Modality
from unifast.models.fusion.base import FusionHead
from unifast.models.fusion.context import ContextHead
from unifast.models.fusion.late import LateHead
from unifast.models.fusion.multiemo import MultiEmoHead
from unifast.models.fusion.public_private import PublicPrivateHead
from unifast.models.fusion.settings import FusionSettings

HEADS: dict[str, type[FusionHead]] = {
    "context": ContextHead,
    "late": LateHead,
    "public-private": PublicPrivateHead,
    "multiemo": MultiEmoHead,
}


def build_head(
    widths: Mapping[Modality, int], classes: int, settings: FusionSettings
) -> FusionHead:
    return HEADS[settings.name](widths, classes, settings)
