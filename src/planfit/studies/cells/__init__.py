"""The raw cells of text, xlsx, Parquet and JSON files. Each reader refuses an oversize table before it loads it."""
