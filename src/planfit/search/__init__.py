"""Searches over grounded tasks: the successor generator, the state graph and lookahead."""
