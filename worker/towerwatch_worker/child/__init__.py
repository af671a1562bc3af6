"""The process that runs one job, and what the job's code is given."""
