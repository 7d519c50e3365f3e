"""Principal components, and what else is done to a table before it is clustered."""
