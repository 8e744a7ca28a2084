# A null keeps the preset's value. Precedence: preset, then conf/, then --params.
# docs/settings.md lists every setting. `dataset` and `source` belong in globals.yml.
preset: null # default, paper
seed: null

hope:
  backbone: null # sehgnn, hgamlp, nars, rgcn, rgat, rgsn
  head: null # hope, linear, mlp, top2
  epochs: null

pretraining:
  experts: null # diffusion, attention
  epochs: null

choe:
  protocol: null # draws, split
  shots: null
  trials: null

baseline:
  name: null # see docs/baselines.md
