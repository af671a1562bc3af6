"""Jobs, the workers that claim them, and the attempts that hold their leases."""
