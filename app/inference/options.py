"""What a scoring call may choose, alike for the command, Python and HTTP. It names no file."""

from typing import Annotated, Any, Literal

from pydantic import Field, field_validator

from unifast.data.settings import Modalities, Section

MOST_SPEAKERS = 100


class Options(Section):
    """Each value may also be given as the text that a command line or a form would hold."""

    channels: Annotated[bool, Field(description="Each stereo channel is one speaker.")] = False
    speakers: Annotated[
        Literal["auto", "none"] | int,
        Field(description="How many voices to tell apart, where nothing names the speakers."),
    ] = "auto"
    language: Annotated[
        str, Field(description="The language of the words, as `auto` or a code such as `fr`.")
    ] = "auto"
    modalities: Annotated[
        Modalities | None, Field(description="Which to use; by default, all that the model has.")
    ] = None

    @field_validator("speakers", mode="before")
    @classmethod
    def _is_count_or_word(cls, given: Any) -> Any:
        word = str(given).strip().lower()
        if word in {"auto", "none"}:
            return word
        if not (word.isdecimal() and 1 <= int(word) <= MOST_SPEAKERS):
            raise ValueError(
                f"expected auto, none or a count from 1 to {MOST_SPEAKERS}, not {given!r}"
            )
        return int(word)

    @field_validator("language")
    @classmethod
    def _is_language_code(cls, given: str) -> str:
        code = given.strip().lower().replace("_", "-").partition("-")[0]  # en-GB is en
        if code != "auto" and not (code.isascii() and code.isalpha() and len(code) in {2, 3}):
            raise ValueError(f"expected auto or a code such as en or fr, not {given!r}")
        return code

    @field_validator("modalities", mode="before")
    @classmethod
    def _split_at_commas(cls, given: Any) -> Any:
        if isinstance(given, str):
            given = [given]
        if isinstance(given, list | tuple) and all(isinstance(part, str) for part in given):
            return [name for part in given for name in part.lower().replace(",", " ").split()]
        return given
