"""The field's theories of planning, one a file. None knows a puzzle, and all have the same habits."""
