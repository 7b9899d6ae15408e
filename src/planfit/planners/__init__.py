"""Off-the-shelf planners, and planfit's own state graph, behind one interface."""
