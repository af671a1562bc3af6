"""Files that the worker writes and the server also reads. Each states its kind and version."""
