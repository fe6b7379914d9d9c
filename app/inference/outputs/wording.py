"""How times and modalities are put to people."""

MODALITY_NAMES = {"text": "words", "audio": "voice", "visual": "face"}


def clock(seconds: float | None) -> str:
    """As a player shows it: 1:05, or 1:01:05."""
    if seconds is None:
        return ""
    minutes, rest = divmod(int(seconds), 60)
    hours, minutes = divmod(minutes, 60)
    return f"{hours}:{minutes:02}:{rest:02}" if hours else f"{minutes}:{rest:02}"
