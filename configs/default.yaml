# Any corpus that has no config of its own: every key at its default. See docs/settings.md.
