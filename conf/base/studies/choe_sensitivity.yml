description: CHoE's Figure 4, under both presets.
base: {method: choe, source: acm, split.name: heco_20, choe.trials: 20}
axes:
  dataset: [acm, dblp, aminer, freebase]
variants:
  default: {}
  untrained: {pretraining.epochs: 0}
  no experts: {pretraining.epochs: 0, routing.use_experts: false}
  label propagation: {method: baseline, baseline.name: label_propagation}
  balance: {axes: {routing.balance: [0.1, 3.0, 10.0]}}
  temperature: {axes: {routing.temperature: [0.1, 0.3, 10.0]}}
  paper: {preset: paper}
  paper balance: {preset: paper, axes: {routing.balance: [0.1, 3.0, 10.0]}}
  paper temperature: {preset: paper, axes: {routing.temperature: [0.1, 1.0, 100.0]}}
seeds: [1, 2, 3, 4, 5]
baseline: {variant: default}
