"""Checking an image's answers and measuring it, on an open bench."""
