"""Learning when to coordinate, with RLlib's PPO. Playing a trained policy needs no Ray."""
