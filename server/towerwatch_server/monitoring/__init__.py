"""What an operator sees of a server: its log of requests, its readiness and its figures."""
