# What a run reads when --params does not say: a known name, or a path.
dataset: planes
source: players
study: smoke
