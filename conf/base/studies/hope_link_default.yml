description: The default link model, and what its walk channels do without propagated features.
axes:
  dataset: [lastfm, hne_pubmed]
variants:
  default: {}
  linear head: {hope.head: linear}
  own features only: {channels.link_hops: 0}
seeds: [1, 2, 3, 4, 5]
