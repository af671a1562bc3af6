"""What a checkpoint's model makes of uploaded files."""
