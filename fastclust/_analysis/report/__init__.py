"""Everything that the report states about a table, as values. The commands supply the words."""
