description: The four ablations of HOPE's Table 3, and the guarantee of its section 2.6, on HGAMLP.
base: {hope.backbone: hgamlp}
axes:
  dataset: [hgb_dblp, hgb_imdb]
variants:
  full: {}
  no shared pathway: {hope.shared: false}
  MLP router: {hope.head: top2}
  no elastic capacity: {hope.elastic: false}
  no orthogonality: {hope.orthogonality: 0}
  best expert for all: {hope.best_expert: true}
seeds: [1, 2, 3, 4, 5]
