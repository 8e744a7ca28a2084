description: Five-shot transfer from ACM, as in CHoE's Table 2, beside experts that were never trained.
base: {method: choe, source: acm, choe.shots: 5, choe.trials: 20}
axes:
  dataset: [acm, dblp, aminer, freebase]
variants:
  default: {}
  untrained: {pretraining.epochs: 0}
  paper: {preset: paper}
  one learning rate: {choe.prompt_learning_rate: 1.0e-3}
  no weight floor: {pretraining.weight_floor: 0}
seeds: [1, 2, 3, 4, 5]
baseline: {variant: default}
published:
  - {where: {variant: paper, dataset: acm}, macro_f1: 0.8327, micro_f1: 0.8379}
  - {where: {variant: paper, dataset: dblp}, macro_f1: 0.8847, micro_f1: 0.8947}
  - {where: {variant: paper, dataset: aminer}, macro_f1: 0.5387, micro_f1: 0.6216}
  - {where: {variant: paper, dataset: freebase}, macro_f1: 0.4975, micro_f1: 0.5181}
