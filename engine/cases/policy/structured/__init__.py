"""Deciding files of label sets and of sequences.

Arrays decide many cases at once, but they round differently from a single case. So they decide
only what is clear, or clearly tied. The few *doubtful* cases, whose risks differ by about their
rounding bound, go one at a time to the code that solves a single case.
"""
