description: Transfer from ACM with 1, 3 and 5 shots, under both presets and beside their controls.
base: {method: choe, source: acm, split.name: heco_20, choe.trials: 20}
axes:
  dataset: [acm, dblp, aminer, freebase]
  choe.shots: [1, 3, 5]
variants:
  default: {}
  untrained: {pretraining.epochs: 0}
  no experts: {pretraining.epochs: 0, routing.use_experts: false}
  label propagation: {method: baseline, baseline.name: label_propagation}
  paper: {preset: paper}
  paper untrained: {preset: paper, pretraining.epochs: 0}
  paper no experts: {preset: paper, pretraining.epochs: 0, routing.use_experts: false}
seeds: [1, 2, 3, 4, 5]
baseline: {variant: default}
published:
  - {where: {variant: paper, dataset: acm, choe.shots: 5}, macro_f1: 0.8327, micro_f1: 0.8379}
  - {where: {variant: paper, dataset: dblp, choe.shots: 5}, macro_f1: 0.8847, micro_f1: 0.8947}
  - {where: {variant: paper, dataset: aminer, choe.shots: 5}, macro_f1: 0.5387, micro_f1: 0.6216}
  - {where: {variant: paper, dataset: freebase, choe.shots: 5}, macro_f1: 0.4975, micro_f1: 0.5181}
