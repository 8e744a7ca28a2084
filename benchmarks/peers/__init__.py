"""What this project is timed against: stock DGL, PyG and torch, used as their own docs advise."""
