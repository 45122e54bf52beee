"""The tasks of `icae_v1`, whose rules the seed draws."""
