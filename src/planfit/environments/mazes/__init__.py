"""Rescue mazes and the Maze Search Task, in which a decision is where to go next."""
