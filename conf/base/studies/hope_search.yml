description: A small search over HOPE's settings, as a pattern for your own.
base: {dataset: planes, hope.epochs: 15}
seeds: [1, 2]
search:
  trials: 16
  ranges:
    hope.learning_rate: {low: 3.0e-4, high: 1.0e-2, log: true}
    hope.dropout: {low: 0.1, high: 0.7}
    hope.hidden_dim: [32, 64, 128]
