description: Six backbones with a linear head, an MLP and HOPE's head, on four node tasks.
axes:
  dataset: [hgb_dblp, hgb_acm, hgb_imdb, hin_yelp]
  hope.head: [linear, mlp, hope]
# Only SeHGNN and HGAMLP were published with label channels.
variants:
  rgcn: {hope.backbone: rgcn, channels.label_hops: 0}
  rgat: {hope.backbone: rgat, channels.label_hops: 0}
  rgsn: {hope.backbone: rgsn, channels.label_hops: 0}
  nars: {hope.backbone: nars, channels.label_hops: 0}
  sehgnn: {hope.backbone: sehgnn}
  hgamlp: {hope.backbone: hgamlp}
overrides:
  - {where: {dataset: hin_yelp}, settings: {hope.epochs: 50}}
baseline: {hope.head: linear}
# HGB's own R-GCN.
published:
  - {where: {dataset: hgb_dblp, variant: rgcn, hope.head: linear}, macro_f1: 0.9152, micro_f1: 0.9207}
  - {where: {dataset: hgb_acm, variant: rgcn, hope.head: linear}, macro_f1: 0.9155, micro_f1: 0.9141}
