"""Reading and writing: problem files, spreadsheets, CSV, text and HTML."""
