"""Building trees: `linkage`, its choice of engine, and the engines."""
