description: The CHoE column of its Table 4, on all sixteen pairs of source and target.
base: {method: choe, split.name: heco_20, choe.trials: 20}
axes:
  dataset: [acm, dblp, aminer, freebase]
  source: [acm, dblp, aminer, freebase]
variants:
  default: {}
  untrained: {pretraining.epochs: 0}
  no experts: {pretraining.epochs: 0, routing.use_experts: false}
  label propagation: {method: baseline, baseline.name: label_propagation}
  paper: {preset: paper, seeds: [1, 2, 3]}
seeds: [1, 2, 3, 4, 5]
baseline: {variant: default}
published:
  - {where: {variant: paper, source: acm, dataset: acm}, macro_f1: 0.8318}
  - {where: {variant: paper, source: acm, dataset: dblp}, macro_f1: 0.8845}
  - {where: {variant: paper, source: acm, dataset: aminer}, macro_f1: 0.5387}
  - {where: {variant: paper, source: acm, dataset: freebase}, macro_f1: 0.4936}
  - {where: {variant: paper, source: dblp, dataset: acm}, macro_f1: 0.7963}
  - {where: {variant: paper, source: dblp, dataset: dblp}, macro_f1: 0.7638}
  - {where: {variant: paper, source: dblp, dataset: aminer}, macro_f1: 0.4741}
  - {where: {variant: paper, source: dblp, dataset: freebase}, macro_f1: 0.4619}
  - {where: {variant: paper, source: aminer, dataset: acm}, macro_f1: 0.7963}
  - {where: {variant: paper, source: aminer, dataset: dblp}, macro_f1: 0.8174}
  - {where: {variant: paper, source: aminer, dataset: aminer}, macro_f1: 0.5343}
  - {where: {variant: paper, source: aminer, dataset: freebase}, macro_f1: 0.4616}
  - {where: {variant: paper, source: freebase, dataset: acm}, macro_f1: 0.8058}
  - {where: {variant: paper, source: freebase, dataset: dblp}, macro_f1: 0.8430}
  - {where: {variant: paper, source: freebase, dataset: aminer}, macro_f1: 0.5439}
  - {where: {variant: paper, source: freebase, dataset: freebase}, macro_f1: 0.4858}
