"""MLflow's tracking protocol, as an adapter over the services of runs, metrics and files."""
