"""The process that owns one bench and does its jobs."""
