"""The process that imports torch. It may run in the user's own interpreter, so it stays within Python 3.9."""
