"""Puzzles as boards, and the PDDL that holds their rules."""
