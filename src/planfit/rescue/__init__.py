"""Agents that search a maze for victims against the clock (Yuan, Li and Snowdon)."""
