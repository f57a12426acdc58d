"""How each case is decided: the deciders of each kind, capacity, calibration and saved settings."""
