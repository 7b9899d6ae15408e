"""Models of where people go next in a maze."""
