"""Models that give a probability to each option of each decision."""
