"""Put a checkpoint's model to work: on uploaded files, or on a split of a data set."""
