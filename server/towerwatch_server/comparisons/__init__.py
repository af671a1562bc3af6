"""Is B better than A?"""
