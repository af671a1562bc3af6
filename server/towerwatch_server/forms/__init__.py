"""What the forms for a new run and a new data set are made from."""
