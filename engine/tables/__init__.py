"""The table kind: truths by actions."""
