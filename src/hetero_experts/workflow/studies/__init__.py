"""Studies: many runs as one resumable job, with shared work done once."""
