"""What a run looked like inside: each epoch's scores and each tensor's statistics."""
