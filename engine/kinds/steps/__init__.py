"""Decisions in steps: choices, chances and amounts, one after another."""
