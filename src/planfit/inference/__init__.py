"""Turns the likelihood of any model into estimates for people and tasks, with their uncertainty."""
