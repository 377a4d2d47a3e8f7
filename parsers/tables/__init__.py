"""Tables as people paste them: found in text, their columns told apart, and read into measurements."""
