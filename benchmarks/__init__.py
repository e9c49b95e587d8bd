"""Measurements of the lab itself. Run each from the checkout: python -m benchmarks.NAME"""
