"""Judging representations without training a network. Everything here takes plain arrays."""
