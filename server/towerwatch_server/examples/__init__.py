"""What a run made of each example, in every epoch."""
