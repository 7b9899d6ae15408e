"""`ensemble`: boosted trees that correct the replanner, from search features, its beliefs and counts."""
