"""Adapting a trained model to other talk, with few labels or none."""
