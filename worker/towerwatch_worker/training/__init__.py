"""The training loop, and all that it needs whatever the task and the model."""
