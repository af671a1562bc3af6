"""Who may do what: tokens, the dashboard's sessions, and a rule for every route."""
