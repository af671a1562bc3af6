"""Runs in and out: TensorBoard's files, CSV logs and MLflow servers, through /api/v1 alone."""
