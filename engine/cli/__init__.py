"""The command line. It calls the same analyses and reports as the window."""
