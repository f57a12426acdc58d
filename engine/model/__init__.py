"""What every kind of problem shares: documents, cells, findings, ties and reports."""
