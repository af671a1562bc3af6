"""Write docs/reference from the code: `python -m docs.generator`."""
