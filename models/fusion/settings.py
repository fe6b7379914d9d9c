"""Which fusion head a run or a model has, and its settings. Reading them imports no head."""

from typing import Any

from pydantic import ConfigDict, model_validator

from unifast.data.settings import Rate, Section

# Format 1 stored these keys for every head, whether or not the head read them. It had no
# discriminant.
_FORMAT_1 = {
    *("name", "width", "window", "dropout"),
    *("input_dropout", "modality_dropout", "unimodal_weight"),
}
_UNREAD_IN_FORMAT_1 = {
    "late": {"modality_dropout", "unimodal_weight"},
    "multiemo": {"window", "input_dropout", "modality_dropout", "unimodal_weight"},
}


class EnsembleSettings(Section):
    """Keys that the ensemble reads. A head has them if its `Settings` derive from this."""

    discriminant_weight: Rate = 0.5
    speaker_baseline: bool = False


class FusionSettings(Section):
    """A head's name. The other keys are that head's own, and `heads.completed` checks them."""

    model_config = ConfigDict(extra="allow")

    name: str = "context"

    @model_validator(mode="before")
    @classmethod
    def _from_format_1(cls, content: Any) -> Any:
        if not isinstance(content, dict) or content.keys() != _FORMAT_1:
            return content
        if (unread := _UNREAD_IN_FORMAT_1.get(str(content["name"]))) is None:
            return content | {"discriminant_weight": 0.0}
        return {key: value for key, value in content.items() if key not in unread}

    @property
    def options(self) -> dict[str, Any]:
        return self.model_extra or {}

    @property
    def is_own(self) -> bool:
        """Whether the head is a user's class, named as `module:Class`."""
        return ":" in self.name

    @property
    def window(self) -> int:
        """Turns to each side that one attention layer sees; 0 if the head has no such setting."""
        return 0 if self.is_own else int(self.options.get("window", 0))
