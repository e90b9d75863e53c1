"""Puts reviewed mentions back into the user's files, and leaves every other byte."""
