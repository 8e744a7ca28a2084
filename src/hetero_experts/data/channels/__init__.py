"""The features and labels that are propagated for HOPE's backbones."""
