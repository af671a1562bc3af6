"""Named, versioned data sets and their imports."""
