"""The study folder: reading, replaying, writing and importing it."""
