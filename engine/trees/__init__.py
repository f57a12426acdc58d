"""Problems that are rolled back from a tree, whichever kind built it."""
