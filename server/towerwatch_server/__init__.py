"""The server: the only process that opens the database and the blob store."""
