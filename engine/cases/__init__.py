"""Files of many cases. The public API uses only `kernel`, which does not import polars."""
