description: Six backbones with a linear head and HOPE's, on two link tasks, without walk channels.
# Walk channels bypass the backbone and the head, and would hide what is compared.
base: {hope.epochs: 50, channels.label_hops: 0}
axes:
  dataset: [lastfm, hne_pubmed]
  hope.head: [linear, hope]
variants:
  rgcn: {hope.backbone: rgcn, seeds: [1]}
  rgat: {hope.backbone: rgat, seeds: [1]}
  rgsn: {hope.backbone: rgsn, seeds: [1]}
  nars: {hope.backbone: nars}
  sehgnn: {hope.backbone: sehgnn}
  hgamlp: {hope.backbone: hgamlp}
baseline: {hope.head: linear}
