description: Five-shot transfer to graphs on which no setting was chosen.
base: {method: choe, source: acm, choe.trials: 20}
axes:
  dataset: [hgb_acm, hgb_dblp, planes]
variants:
  default: {}
  untrained: {pretraining.epochs: 0}
  no experts: {pretraining.epochs: 0, routing.use_experts: false}
  label propagation: {method: baseline, baseline.name: label_propagation}
  paper: {preset: paper}
  attention and linear: {pretraining.experts: attention}
seeds: [1, 2, 3, 4, 5]
baseline: {variant: default}
