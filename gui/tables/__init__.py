"""Editable sheets and result tables."""
