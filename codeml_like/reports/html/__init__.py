"""One self-contained page from stored results. Only this folder needs matplotlib and Jinja2."""
