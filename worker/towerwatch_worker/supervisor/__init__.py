"""Claims jobs, starts a child for each, holds their leases and relays their reports."""
