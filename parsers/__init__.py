"""Turns the bytes of a benchmark log into records. Not a public interface; start at `parsers.read`."""
