"""The raw cells of text, xlsx and Parquet files. Each reader refuses an oversize file before it loads it."""
