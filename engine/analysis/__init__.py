"""What-if analyses. They know the problem protocol, not the kinds."""
