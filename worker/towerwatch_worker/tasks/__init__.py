"""What is learned: each task supplies examples, a loss, metrics and an export."""
