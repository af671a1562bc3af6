"""A checkpoint's scores on a split of any data set."""
