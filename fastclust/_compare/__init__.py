"""Tree against tree, and partition against partition."""
