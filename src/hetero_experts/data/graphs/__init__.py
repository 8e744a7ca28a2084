"""The graph, how it is built from tables, and how it passes to and from DGL and PyG."""
