"""Simulated hosts under a virtual clock, on which the collection's own agent and rollout run. Start at world.py."""
