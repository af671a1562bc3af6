"""The JSON that crosses HTTP. Each model serves server, worker, command line and OpenAPI."""
