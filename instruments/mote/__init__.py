"""Talking to the harness that runs on a mote."""
