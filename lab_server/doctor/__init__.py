"""Checking a bench step by step, and calibrating it."""
