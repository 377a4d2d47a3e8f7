"""One module a page. Each has `show(view)`."""
