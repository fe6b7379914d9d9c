"""Finding speech in a recording and writing it down. Only `network` imports torch."""
