description: CHoE's Tables 3 and 5, under both presets.
base: {method: choe, source: acm, split.name: heco_20, choe.trials: 20}
axes:
  dataset: [acm, dblp, aminer, freebase]
variants:
  default: {}
  untrained: {pretraining.epochs: 0}
  no experts: {pretraining.epochs: 0, routing.use_experts: false}
  label propagation: {method: baseline, baseline.name: label_propagation}
  no prompt: {choe.prompt_sharpness: 0}
  no balancing: {routing.balance: 0}
  no routing: {routing.sharpness: 0}
  2 layers: {pretraining.layers: 2}
  3 layers: {pretraining.layers: 3}
  paper: {preset: paper}
  paper untrained: {preset: paper, pretraining.epochs: 0}
  paper no experts: {preset: paper, pretraining.epochs: 0, routing.use_experts: false}
  paper no prompt: {preset: paper, choe.prompt_learning_rate: 0}
  paper no balancing: {preset: paper, routing.balance: 0}
  paper no routing: {preset: paper, routing.sharpness: 0}
  paper 1 layer: {preset: paper, pretraining.layers: 1, seeds: [1, 2, 3]}
  paper 3 layers: {preset: paper, pretraining.layers: 3, seeds: [1, 2, 3]}
seeds: [1, 2, 3, 4, 5]
baseline: {variant: default}
published:
  - {where: {variant: paper, dataset: acm}, macro_f1: 0.8327, micro_f1: 0.8379}
  - {where: {variant: paper, dataset: dblp}, macro_f1: 0.8847, micro_f1: 0.8947}
  - {where: {variant: paper, dataset: aminer}, macro_f1: 0.5387, micro_f1: 0.6216}
  - {where: {variant: paper, dataset: freebase}, macro_f1: 0.4975, micro_f1: 0.5181}
  - {where: {variant: paper no prompt, dataset: acm}, macro_f1: 0.7521, micro_f1: 0.7520}
  - {where: {variant: paper no prompt, dataset: dblp}, macro_f1: 0.8367, micro_f1: 0.8490}
  - {where: {variant: paper no prompt, dataset: aminer}, macro_f1: 0.4814, micro_f1: 0.5695}
  - {where: {variant: paper no prompt, dataset: freebase}, macro_f1: 0.4641, micro_f1: 0.4873}
  - {where: {variant: paper no balancing, dataset: acm}, macro_f1: 0.8036, micro_f1: 0.8112}
  - {where: {variant: paper no balancing, dataset: dblp}, macro_f1: 0.8431, micro_f1: 0.8494}
  - {where: {variant: paper no balancing, dataset: aminer}, macro_f1: 0.4582, micro_f1: 0.5712}
  - {where: {variant: paper no balancing, dataset: freebase}, macro_f1: 0.4627, micro_f1: 0.4834}
  - {where: {variant: paper no routing, dataset: acm}, macro_f1: 0.7116, micro_f1: 0.7517}
  - {where: {variant: paper no routing, dataset: dblp}, macro_f1: 0.7416, micro_f1: 0.7545}
  - {where: {variant: paper no routing, dataset: aminer}, macro_f1: 0.4213, micro_f1: 0.4943}
  - {where: {variant: paper no routing, dataset: freebase}, macro_f1: 0.4399, micro_f1: 0.4577}
  - {where: {variant: paper 1 layer, dataset: acm}, macro_f1: 0.8045}
  - {where: {variant: paper 1 layer, dataset: dblp}, macro_f1: 0.7910}
  - {where: {variant: paper 1 layer, dataset: aminer}, macro_f1: 0.4645}
  - {where: {variant: paper 1 layer, dataset: freebase}, macro_f1: 0.3536}
  - {where: {variant: paper 3 layers, dataset: acm}, macro_f1: 0.7869}
  - {where: {variant: paper 3 layers, dataset: dblp}, macro_f1: 0.8255}
  - {where: {variant: paper 3 layers, dataset: aminer}, macro_f1: 0.4594}
  - {where: {variant: paper 3 layers, dataset: freebase}, macro_f1: 0.3513}
