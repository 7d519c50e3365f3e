"""k-means: random starts, and the moves that improve them."""
