description: HeCo's fixed splits, with 20, 40 and 60 labels per class. On ACM, HeCo is in its own domain.
base: {method: choe, source: acm, choe.protocol: split}
axes:
  dataset: [acm, dblp, aminer, freebase]
  split.name: [heco_20, heco_40, heco_60]
variants:
  default: {}
  untrained: {pretraining.epochs: 0}
  no experts: {pretraining.epochs: 0, routing.use_experts: false}
  label propagation: {method: baseline, baseline.name: label_propagation}
  paper: {preset: paper}
  HeCo: {method: baseline, baseline.name: heco, seeds: [1]}
seeds: [1, 2, 3, 4, 5]
baseline: {variant: default}
