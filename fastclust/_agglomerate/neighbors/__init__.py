"""Engines that merge from neighbour lists, and keep no matrix of all the items."""
