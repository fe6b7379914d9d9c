"""The API's requests, answers and limits."""

from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

from unifast.app.inference.results import ScoredTurn


class Limits(BaseModel):
    """Past one of these, the answer is 413, or 429 for `waiting`."""

    text_bytes: int = 5_000_000  # of a JSON request, or of a transcript
    upload_bytes: int = 4_000_000_000
    seconds: float = 4 * 3600
    utterances: int = 10_000
    waiting: int = 64  # requests of each kind, JSON and upload, that are let in at once


class Turn(BaseModel):
    model_config = ConfigDict(extra="forbid")

    speaker: Annotated[str, Field(max_length=200)] | None = None
    text: Annotated[str, Field(max_length=100_000, examples=["I can't believe we won!"])]


class Dialogue(BaseModel):
    """One conversation, in spoken order."""

    model_config = ConfigDict(extra="forbid")

    utterances: Annotated[list[Turn], Field(min_length=1)]


class Answer(BaseModel):
    labels: list[str]
    utterances: list[ScoredTurn]


class ModelInformation(BaseModel):
    labels: list[str]
    modalities: list[str]
    encoders: dict[str, str]
    context_turns: int
    version: str
    limits: Limits


class Problem(BaseModel):
    detail: str
