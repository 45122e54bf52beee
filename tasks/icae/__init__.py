"""ICAE tasks: a vague brief, what the user knows, and cases recorded from a real package."""
