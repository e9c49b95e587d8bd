"""The lab service and the `microjoule` command."""
