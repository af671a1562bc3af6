"""What all routes share: errors, guards, dependencies and downloads."""
