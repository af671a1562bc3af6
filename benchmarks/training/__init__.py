"""Training through the service, beside a bare loop and a plain Keras script."""
