"""The rules, the user, the metrics and the scripted policies of `icae_v0`."""
