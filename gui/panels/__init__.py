"""The parts of the window: inputs, the answer, and the tabs of results."""
