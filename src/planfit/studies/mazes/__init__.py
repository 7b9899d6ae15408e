"""Maze studies: paths through rescue mazes and the Maze Search Task, as decisions about where to go next."""
