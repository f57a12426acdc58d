"""Files of many cases. Only `kernel` and `batch` work without importing polars."""
