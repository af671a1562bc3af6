"""The built-in models. Each is a function from its spec to a Keras model."""
