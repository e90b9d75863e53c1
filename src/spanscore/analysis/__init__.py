"""Intervals, paired tests, error kinds, seen and unseen mentions, perturbations."""
