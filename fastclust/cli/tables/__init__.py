"""From a file to numbers.

`files` reads a `Grid` of cells, `layout` finds the table in it, and `sheet` parses its columns.
Then `load` makes `Data` of the columns that `roles` chooses, or `distances` of a matrix or a list
of pairs.
"""
