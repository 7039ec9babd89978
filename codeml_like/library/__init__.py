"""What `import codeml_like` offers: the path of the command, with Python objects at its ends."""
