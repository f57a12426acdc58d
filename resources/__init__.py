"""Bundled examples and the icon."""
