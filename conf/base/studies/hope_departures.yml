description: HOPE's default preset with each departure undone, other options, and the paper preset.
axes:
  dataset: [hgb_dblp, hgb_acm, hgb_imdb]
variants:
  default: {}
  not standardised: {hope.standardise: false}
  no smoothing: {hope.label_smoothing: 0}
  no averaging: {hope.averaging: 0}
  two feature hops: {channels.hops: 2}
  no label channels: {channels.label_hops: 0}
  thresholds of 0.5: {hope.tune_thresholds: false, dataset: hgb_imdb}
  label residual: {hope.label_residual: true}
  two stages (transductive): {hope.stages: 2}
  ComplEx: {embeddings.method: complex}
  LINE: {embeddings.method: line}
  metapath2vec: {embeddings.method: metapath2vec}
  paper: {preset: paper, dataset: hgb_dblp}
