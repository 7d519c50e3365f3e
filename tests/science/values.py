"""What R gives for the tables in `tests/data/science.json`."""

import json
from pathlib import Path

R = json.loads((Path(__file__).parents[1] / "data/science.json").read_text("utf-8"))
