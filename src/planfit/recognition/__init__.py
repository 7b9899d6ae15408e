"""Which goal a person is pursuing, from their actions and pauses."""
