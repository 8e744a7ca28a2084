description: Node classification as in HOPE's Table 2, on six backbones with and without its head.
base:
  preset: paper
  hope.patience: 300 # the paper trains for all 300 epochs
  embeddings.use_attributes: false
  channels.max_channels: 1000 # every meta-path of the published lengths
  channels.max_rows: 1000000000
  channels.max_gigabytes: 64 # NARS's channels on the two large graphs
axes:
  dataset: [hgb_freebase, ogbn_mag, hne_dblp]
  hope.head: [linear, hope]
variants:
  rgcn: {hope.backbone: rgcn, channels.label_hops: 0}
  rgat: {hope.backbone: rgat, channels.label_hops: 0}
  rgsn: {hope.backbone: rgsn, channels.label_hops: 0}
  nars: {hope.backbone: nars, channels.label_hops: 0, channels.subgraphs: 8}
  sehgnn: {hope.backbone: sehgnn}
  hgamlp: {hope.backbone: hgamlp}
overrides:
  - where: {dataset: ogbn_mag}
    settings: {embeddings.method: line, embeddings.use_attributes: true}
  - where: {dataset: ogbn_mag, variant: nars}
    settings: {channels.hops: 5}
  # From the released code; the paper does not mention them. Stages train on test nodes' inputs.
  - where: {dataset: ogbn_mag, variant: sehgnn}
    settings: &staged
      channels.label_hops: 2
      hope.label_residual: true
      hope.stages: 4
  - where: {dataset: ogbn_mag, variant: hgamlp}
    settings: *staged
seeds: [1, 2, 3, 4, 5, 6, 7, 8, 9, 10]
baseline: {hope.head: linear}
# Accuracy is Micro-F1. The runs without a figure were out of memory in the paper.
published:
  - {where: {dataset: hgb_freebase, variant: rgcn, hope.head: linear}, micro_f1: 0.6119}
  - {where: {dataset: hgb_freebase, variant: rgcn, hope.head: hope}, micro_f1: 0.6302}
  - {where: {dataset: hgb_freebase, variant: rgat, hope.head: linear}, micro_f1: 0.6206}
  - {where: {dataset: hgb_freebase, variant: rgat, hope.head: hope}, micro_f1: 0.6397}
  - {where: {dataset: hgb_freebase, variant: rgsn, hope.head: linear}, micro_f1: 0.6398}
  - {where: {dataset: hgb_freebase, variant: rgsn, hope.head: hope}, micro_f1: 0.6555}
  - {where: {dataset: hgb_freebase, variant: nars, hope.head: linear}, micro_f1: 0.6697}
  - {where: {dataset: hgb_freebase, variant: nars, hope.head: hope}, micro_f1: 0.6833}
  - {where: {dataset: hgb_freebase, variant: sehgnn, hope.head: linear}, micro_f1: 0.6488}
  - {where: {dataset: hgb_freebase, variant: sehgnn, hope.head: hope}, micro_f1: 0.6673}
  - {where: {dataset: hgb_freebase, variant: hgamlp, hope.head: linear}, micro_f1: 0.6567}
  - {where: {dataset: hgb_freebase, variant: hgamlp, hope.head: hope}, micro_f1: 0.6790}
  - {where: {dataset: ogbn_mag, variant: rgcn, hope.head: linear}, micro_f1: 0.3534}
  - {where: {dataset: ogbn_mag, variant: rgcn, hope.head: hope}, micro_f1: 0.3843}
  - {where: {dataset: ogbn_mag, variant: rgat, hope.head: linear}, micro_f1: 0.3428}
  - {where: {dataset: ogbn_mag, variant: rgat, hope.head: hope}, micro_f1: 0.3897}
  - {where: {dataset: ogbn_mag, variant: nars, hope.head: linear}, micro_f1: 0.5249}
  - {where: {dataset: ogbn_mag, variant: nars, hope.head: hope}, micro_f1: 0.5687}
  - {where: {dataset: ogbn_mag, variant: sehgnn, hope.head: linear}, micro_f1: 0.5776}
  - {where: {dataset: ogbn_mag, variant: sehgnn, hope.head: hope}, micro_f1: 0.5795}
  - {where: {dataset: ogbn_mag, variant: hgamlp, hope.head: linear}, micro_f1: 0.5789}
  - {where: {dataset: ogbn_mag, variant: hgamlp, hope.head: hope}, micro_f1: 0.5801}
  - {where: {dataset: hne_dblp, variant: rgcn, hope.head: linear}, micro_f1: 0.4217}
  - {where: {dataset: hne_dblp, variant: rgcn, hope.head: hope}, micro_f1: 0.5356}
  - {where: {dataset: hne_dblp, variant: rgat, hope.head: linear}, micro_f1: 0.4330}
  - {where: {dataset: hne_dblp, variant: rgat, hope.head: hope}, micro_f1: 0.5527}
  - {where: {dataset: hne_dblp, variant: rgsn, hope.head: linear}, micro_f1: 0.5328}
  - {where: {dataset: hne_dblp, variant: rgsn, hope.head: hope}, micro_f1: 0.5812}
  - {where: {dataset: hne_dblp, variant: nars, hope.head: linear}, micro_f1: 0.5499}
  - {where: {dataset: hne_dblp, variant: nars, hope.head: hope}, micro_f1: 0.5703}
  - {where: {dataset: hne_dblp, variant: sehgnn, hope.head: linear}, micro_f1: 0.5014}
  - {where: {dataset: hne_dblp, variant: sehgnn, hope.head: hope}, micro_f1: 0.5128}
  - {where: {dataset: hne_dblp, variant: hgamlp, hope.head: linear}, micro_f1: 0.4986}
  - {where: {dataset: hne_dblp, variant: hgamlp, hope.head: hope}, micro_f1: 0.5047}
