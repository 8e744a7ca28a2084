description: Link prediction as in HOPE's Table 4, on six backbones with and without its head.
base:
  preset: paper
  hope.patience: 300 # the paper trains for all 300 epochs
  embeddings.use_attributes: false
  channels.label_hops: 0
  channels.max_gigabytes: 64 # NARS's channels on DBLP
axes:
  dataset: [hne_yelp, hne_dblp_links]
  hope.head: [linear, hope]
variants:
  rgcn: {hope.backbone: rgcn}
  rgat: {hope.backbone: rgat}
  rgsn: {hope.backbone: rgsn}
  nars: {hope.backbone: nars, channels.subgraphs: 8}
  sehgnn: {hope.backbone: sehgnn}
  hgamlp: {hope.backbone: hgamlp}
seeds: [1, 2, 3, 4, 5, 6, 7, 8, 9, 10]
baseline: {hope.head: linear}
# The runs without a figure were out of memory in the paper.
published:
  - {where: {dataset: hne_yelp, variant: rgcn, hope.head: linear}, fixed_auc: 0.2857, fixed_precision: 0.4313}
  - {where: {dataset: hne_yelp, variant: rgcn, hope.head: hope}, fixed_auc: 0.3074, fixed_precision: 0.4652}
  - {where: {dataset: hne_yelp, variant: rgat, hope.head: linear}, fixed_auc: 0.3646, fixed_precision: 0.4433}
  - {where: {dataset: hne_yelp, variant: rgat, hope.head: hope}, fixed_auc: 0.3902, fixed_precision: 0.4675}
  - {where: {dataset: hne_yelp, variant: nars, hope.head: linear}, fixed_auc: 0.7552, fixed_precision: 0.7608}
  - {where: {dataset: hne_yelp, variant: nars, hope.head: hope}, fixed_auc: 0.7690, fixed_precision: 0.7886}
  - {where: {dataset: hne_yelp, variant: sehgnn, hope.head: linear}, fixed_auc: 0.7469, fixed_precision: 0.6726}
  - {where: {dataset: hne_yelp, variant: sehgnn, hope.head: hope}, fixed_auc: 0.7740, fixed_precision: 0.6949}
  - {where: {dataset: hne_yelp, variant: hgamlp, hope.head: linear}, fixed_auc: 0.7786, fixed_precision: 0.7275}
  - {where: {dataset: hne_yelp, variant: hgamlp, hope.head: hope}, fixed_auc: 0.7969, fixed_precision: 0.7557}
  - {where: {dataset: hne_dblp_links, variant: sehgnn, hope.head: linear}, fixed_auc: 0.5309, fixed_precision: 0.5179}
  - {where: {dataset: hne_dblp_links, variant: sehgnn, hope.head: hope}, fixed_auc: 0.5611, fixed_precision: 0.5458}
  - {where: {dataset: hne_dblp_links, variant: hgamlp, hope.head: linear}, fixed_auc: 0.5298, fixed_precision: 0.5172}
  - {where: {dataset: hne_dblp_links, variant: hgamlp, hope.head: hope}, fixed_auc: 0.5462, fixed_precision: 0.5495}
