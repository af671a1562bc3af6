"""What predictions and evaluations share: a job that uses a checkpoint, and its states."""
