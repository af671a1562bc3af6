"""The probe only imports it."""
