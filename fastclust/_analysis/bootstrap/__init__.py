"""The multiscale bootstrap of a tree (Shimodaira 2004)."""
