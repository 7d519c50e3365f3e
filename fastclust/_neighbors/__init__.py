"""The one neighbour search: a kd-tree where it prunes, and blocks of pairs where it does not."""
