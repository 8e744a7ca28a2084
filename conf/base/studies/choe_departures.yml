description: What each part of the default preset adds.
base: {method: choe, source: acm, split.name: heco_20, choe.trials: 20}
axes:
  dataset: [acm, dblp, aminer, freebase]
variants:
  default: {}
  untrained: {pretraining.epochs: 0}
  no experts: {pretraining.epochs: 0, routing.use_experts: false}
  label propagation: {method: baseline, baseline.name: label_propagation}
  no structural features: {diffusion.structure: false}
  no diffusion: {diffusion.restarts: 1}
  one depth: {diffusion.restarts: 0.2}
  one width: {diffusion.widths: 12}
  no refinement: {choe.refinements: 0}
  linear classifier: {choe.classifier: linear}
  attention experts: {pretraining.experts: attention, choe.classifier: prototypes}
seeds: [1, 2, 3, 4, 5]
baseline: {variant: default}
