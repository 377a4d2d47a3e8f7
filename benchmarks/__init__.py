"""Measures opwatch itself. Run each as a module, from the root of a clone."""
