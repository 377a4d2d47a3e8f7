"""One module a format. Each has `NAME`, `TITLE`, `matches(text)` and `parse(text, options)`."""
