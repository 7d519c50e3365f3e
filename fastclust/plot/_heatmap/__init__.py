"""The heat map: a table's cells, with trees and annotations along its sides, and a key."""

from .figure import heatmap

__all__ = ["heatmap"]
