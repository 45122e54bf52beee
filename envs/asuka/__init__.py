"""Asuka: build a web app from a vague request, over rounds of a user's feedback."""
