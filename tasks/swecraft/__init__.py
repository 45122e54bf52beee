"""Worlds for SWECraft: their manifests, the meter that scores them, and the builder."""
