"""Tools for whoever works on opwatch. Run one with: python -m scripts.NAME"""
