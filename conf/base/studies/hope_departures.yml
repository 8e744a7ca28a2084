description: HOPE's default preset with each departure undone, and the paper preset on one graph.
axes:
  dataset: [hgb_dblp, hgb_acm, hgb_imdb]
variants:
  default: {}
  not standardised: {hope.standardise: false}
  no smoothing: {hope.label_smoothing: 0}
  no averaging: {hope.averaging: 0}
  three label hops: {channels.label_hops: 3}
  paper: {preset: paper, dataset: hgb_dblp}
seeds: [1, 2, 3, 4, 5]
