"""What only the maintainers run."""
