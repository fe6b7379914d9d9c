"""Telling voices apart: a speaker network, and clustering of what it gives."""
