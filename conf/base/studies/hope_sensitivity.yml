description: The four sensitivity curves of HOPE's Figure 2, on HGAMLP.
base: {hope.backbone: hgamlp}
axes:
  dataset: [hgb_dblp, hgb_imdb]
variants:
  default: {}
  lambda: {axes: {hope.orthogonality: [0.1, 0.25, 0.5, 1.0]}}
  delta: {axes: {hope.threshold: [0.0, 0.2, 0.4, 0.6]}}
  K: {axes: {hope.min_load: [0.25, 0.5, 1.0, 2.0]}}
  # C can bind only if nodes pass the threshold.
  C: {hope.threshold: 0.0, axes: {hope.max_load: [1.0, 2.0, 3.0, 5.0]}}
baseline: {variant: default}
