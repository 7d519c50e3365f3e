"""Flat clusters without the tree above them: `cluster`, its medoids and its predictions."""
