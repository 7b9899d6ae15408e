"""Long runs in parts: on several cores or a cluster, and resumed after a stop.

loky and Dask start the workers and carry the parts to them. This package adds what they lack: starting workers only
once they pay, sending the user's code and bringing back notes, and keeping finished parts under a hash of their inputs.
"""
