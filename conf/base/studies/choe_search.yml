description: The paper's search of learning rates, on HeCo's validation nodes.
base: {method: choe, preset: paper, source: acm, split.name: heco_20, choe.trials: 20}
axes:
  dataset: [acm, dblp, aminer, freebase]
seeds: [1]
search:
  ranges:
    pretraining.learning_rate: [1.0e-5, 1.0e-4, 3.0e-4, 1.0e-3, 3.0e-3, 1.0e-2]
    choe.learning_rate: {low: 1.0e-5, high: 1.0e-2, log: true}
    choe.prompt_learning_rate: {low: 1.0e-5, high: 1.0e-2, log: true}
