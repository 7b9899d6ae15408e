"""Where people act: the options of each position, where they lead, and how a log becomes decisions."""
