"""PDDL: writing it through Tarski, reading it, and grounding it."""
