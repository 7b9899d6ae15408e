"""Long runs in parts: on several cores or a cluster, and resumed after a stop."""
