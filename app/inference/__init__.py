"""From a user's files to scored conversations."""
