"""Firmware loaders. Each writes an image, reads it back, and leaves the mote running it."""
