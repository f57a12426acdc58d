"""Search for the cheapest feasible outputs, apart from what their scores mean."""
