description: HOPE's head beside a linear head and an MLP of its own size, on SeHGNN.
axes:
  dataset: [hgb_dblp, hgb_acm, hgb_imdb]
  hope.head: [linear, mlp, hope]
seeds: [1, 2, 3, 4, 5]
baseline: {hope.head: linear}
# SeHGNN's own paper, whose classifier is an MLP.
published:
  - {where: {dataset: hgb_dblp, hope.head: mlp}, macro_f1: 0.9506, micro_f1: 0.9542}
  - {where: {dataset: hgb_acm, hope.head: mlp}, macro_f1: 0.9405, micro_f1: 0.9398}
  - {where: {dataset: hgb_imdb, hope.head: mlp}, macro_f1: 0.6711, micro_f1: 0.6917}
