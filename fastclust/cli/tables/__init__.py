"""From a file to numbers: `files`, `layout` and `sheet`, and then `load` or `distances`."""
