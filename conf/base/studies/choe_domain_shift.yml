description: CHoE's Figure 1. What do HeCo and HetGPT lose on DBLP when pre-trained elsewhere?
base: {method: choe, split.name: heco_20, choe.trials: 20}
axes:
  dataset: [dblp]
  source: [dblp, aminer, freebase]
variants:
  default: {}
  untrained: {pretraining.epochs: 0}
  no experts: {pretraining.epochs: 0, routing.use_experts: false}
  label propagation: {method: baseline, baseline.name: label_propagation}
  HeCo: {method: baseline, baseline.name: heco}
  HetGPT: {method: baseline, baseline.name: hetgpt}
seeds: [1, 2, 3, 4, 5]
baseline: {source: dblp}
