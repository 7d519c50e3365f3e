"""Reading a linkage matrix: checks, cuts, statistics, leaf order, layout and export."""
