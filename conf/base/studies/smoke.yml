description: A quick look at each method on the packaged graphs, with short training.
base:
  dataset: planes
  source: players
  hope.epochs: 15
  pretraining.epochs: 5
  choe.trials: 20
axes:
  method: [hope, choe, baseline]
  hope.head: [linear, hope]
  baseline.name: [label_propagation]
  choe.shots: [1, 3, 5]
seeds: [1, 2, 3]
