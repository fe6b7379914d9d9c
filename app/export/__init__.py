"""`unifast export`, and its check against torch."""
