"""Copy a server's data into a folder while it serves, and make a server's data from that."""
