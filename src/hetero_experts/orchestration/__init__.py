"""What Kedro needs around the pipelines: configuration, datasets, hooks and the session."""
