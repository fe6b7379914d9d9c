"""The table of fusion heads, and the way from a name to a head. Importing it needs no torch."""

from collections.abc import Mapping
from difflib import get_close_matches
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

from unifast.data.conversation import Modality
from unifast.data.errors import InputError
from unifast.data.settings import Section
from unifast.models.fusion.settings import FusionSettings
from unifast.models.importing import import_class

if TYPE_CHECKING:
    from unifast.models.fusion.base import FusionHead

HEADS = {
    "context": "context:ContextHead",
    "experts": "experts:ExpertsHead",
    "late": "late:LateHead",
    "public-private": "public_private:PublicPrivateHead",
    "multiemo": "multiemo:MultiEmoHead",
}


def build_head(
    widths: Mapping[Modality, int], classes: int, fusion: FusionSettings
) -> "FusionHead":
    """This imports a user's class, so a model folder's settings must pass `check_asked_for`."""
    return _head_class(fusion.name)(widths, classes, _own_settings(fusion))


def check_asked_for(fusion: FusionSettings, head: str | None, place: Path) -> None:
    """Refuse a stored model's own head unless the user named that very class as `head`."""
    if fusion.is_own and fusion.name != head:
        raise InputError(
            f"{place}: this model's head is the class {fusion.name!r}, and importing it runs its "
            "code; if you trust it, name it with --head (in Python, head=)"
        )


def completed(fusion: FusionSettings) -> FusionSettings:
    """Checked by the head, and with its defaults written out. It imports the head."""
    return FusionSettings(name=fusion.name, **_own_settings(fusion).model_dump(mode="json"))


def completed_if_shipped(fusion: FusionSettings) -> FusionSettings:
    """For settings that may come from a run's folder, where an own head must not be imported."""
    return fusion if fusion.is_own else completed(fusion)


def switched(fusion: FusionSettings, name: Any) -> FusionSettings:
    """The settings for another head. A shipped one keeps the values of the keys that it shares."""
    if name == fusion.name:
        return fusion
    shares = not fusion.is_own and str(name) in HEADS
    keys = _head_class(name).Settings.model_fields if shares else {}
    shared = {key: value for key, value in fusion.options.items() if key in keys}
    return FusionSettings(name=str(name), **shared)


def _head_class(name: str) -> type["FusionHead"]:
    from unifast.models.fusion.base import FusionHead

    if name in HEADS:
        found: type[FusionHead] = resolve_name(f"{__package__}.{HEADS[name]}")
    elif ":" in name:
        found = import_class(name, FusionHead)
        if not (isinstance(found.Settings, type) and issubclass(found.Settings, Section)):
            raise InputError(
                f"{name!r}: Settings must be a subclass of {Section.__module__}.Section"
            )
    else:
        raise InputError(f"unknown head {name!r}; choose {', '.join(HEADS)} or a module:Class")
    return found


def _own_settings(fusion: FusionSettings) -> Any:
    settings = _head_class(fusion.name).Settings
    keys = list(settings.model_fields)
    for key in fusion.options:
        if key not in keys:
            guesses = [
                f"did you mean 'fusion.{one}'?" for one in get_close_matches(key, keys, 1, 0.8)
            ]
            hint = guesses[0] if guesses else f"it has {', '.join(keys) or 'none'}"
            raise InputError(f"unknown setting 'fusion.{key}' for the head {fusion.name!r}; {hint}")
    return settings.of(fusion.options, f"the head {fusion.name!r}")
