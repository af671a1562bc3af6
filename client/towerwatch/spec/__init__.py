"""The run spec: its fields, its defaults, and what follows from it without TensorFlow."""
