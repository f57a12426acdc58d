"""The reports on any problem that is rolled back from a tree."""
