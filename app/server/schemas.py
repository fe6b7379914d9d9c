"""The API's requests, answers and limits. Options and results keep the shapes of `score`."""

from dataclasses import fields
from typing import Annotated, Any, Literal

from fastapi import UploadFile
from pydantic import BaseModel, Field, create_model, field_validator

from unifast.app.inference import memory
from unifast.app.inference.options import Options
from unifast.app.inference.results import Scores
from unifast.app.inference.summary import Summary
from unifast.data.errors import MOST_CHARACTERS


class Limits(BaseModel):
    """Past one of these, the answer is 413, or 429 for `waiting`."""

    text_bytes: int = 5_000_000  # of a JSON request, or of a transcript
    upload_bytes: int = 4_000_000_000
    seconds: float = 4 * 3600
    utterances: int = 10_000
    waiting: int = 64  # requests of each kind, JSON and upload, that are let in at once
    silent_seconds: float = 5  # after which an answer begins, with spaces until it is known


class Turn(memory.Turn):
    speaker: Annotated[str, Field(max_length=200)] | None = None
    text: Annotated[str, Field(max_length=MOST_CHARACTERS, examples=["I can't believe we won!"])]


class Dialogue(Options):
    """One conversation, in spoken order."""

    utterances: Annotated[list[Turn], Field(min_length=1)]


class Upload(Options):
    """A recording, a transcript, or the two together."""

    media: UploadFile | None = None
    transcript: UploadFile | None = None
    rttm: Annotated[UploadFile | None, Field(description="Who spoke when.")] = None

    @field_validator("media", "transcript", "rttm", mode="before")
    @classmethod
    def _none_if_left_empty(cls, given: Any) -> Any:
        """A form sends its file fields even when no file was chosen."""
        is_empty = given == "" or (getattr(given, "size", None) == 0 and not given.filename)
        return None if is_empty else given


_SCORES: dict[str, Any] = {field.name: (field.type, ...) for field in fields(Scores) if field.repr}
Answer: Any = create_model(
    "Answer", __doc__="The JSON of `score`.", summary=(list[Summary], ...), **_SCORES
)


class Progress(BaseModel):
    """A line of a streamed answer. The last has a `result`, or a `code` and a `detail`."""

    status: Literal["reading", "queued", "working", "done", "failed"]
    ahead: Annotated[int | None, Field(description="Requests before it in the queue.")] = None
    stage: str | None = None
    done: Annotated[float | None, Field(description="Of the stage's `total`.")] = None
    total: float | None = None
    result: Answer | None = None
    code: Annotated[int | None, Field(description="The HTTP status of the failure.")] = None
    detail: str | None = None


class ModelInformation(BaseModel):
    labels: list[str]
    modalities: list[str]
    encoders: dict[str, str]
    context_turns: int
    version: str
    limits: Limits


class Problem(BaseModel):
    detail: str
