description: CHoE's Table 2 and Figure 3, with all eleven baselines.
base: {method: choe, source: acm, split.name: heco_20, choe.trials: 20}
axes:
  dataset: [acm, dblp, aminer, freebase]
  choe.shots: [1, 3, 5]
variants:
  default: {}
  untrained: {pretraining.epochs: 0}
  no experts: {pretraining.epochs: 0, routing.use_experts: false}
  label propagation: {method: baseline, baseline.name: label_propagation}
  paper: {preset: paper}
  DGI: {method: baseline, baseline.name: dgi}
  GRACE: {method: baseline, baseline.name: grace}
  HeCo: {method: baseline, baseline.name: heco}
  HGMAE: {method: baseline, baseline.name: hgmae}
  HERO: {method: baseline, baseline.name: hero}
  GraphPrompt: {method: baseline, baseline.name: graphprompt}
  GPF-plus: {method: baseline, baseline.name: gpf_plus}
  EdgePrompt: {method: baseline, baseline.name: edgeprompt}
  HGPrompt: {method: baseline, baseline.name: hgprompt}
  HetGPT: {method: baseline, baseline.name: hetgpt}
  GraphLoRA: {method: baseline, baseline.name: graphlora}
seeds: [1, 2, 3, 4, 5]
baseline: {variant: default}
published:
  - {where: {variant: paper, dataset: acm, choe.shots: 5}, macro_f1: 0.8327, micro_f1: 0.8379}
  - {where: {variant: paper, dataset: dblp, choe.shots: 5}, macro_f1: 0.8847, micro_f1: 0.8947}
  - {where: {variant: paper, dataset: aminer, choe.shots: 5}, macro_f1: 0.5387, micro_f1: 0.6216}
  - {where: {variant: paper, dataset: freebase, choe.shots: 5}, macro_f1: 0.4975, micro_f1: 0.5181}
  - {where: {variant: DGI, dataset: acm, choe.shots: 5}, macro_f1: 0.8185, micro_f1: 0.8173}
  - {where: {variant: DGI, dataset: dblp, choe.shots: 5}, macro_f1: 0.7855, micro_f1: 0.7974}
  - {where: {variant: DGI, dataset: aminer, choe.shots: 5}, macro_f1: 0.2576, micro_f1: 0.3235}
  - {where: {variant: DGI, dataset: freebase, choe.shots: 5}, macro_f1: 0.3273, micro_f1: 0.3489}
  - {where: {variant: GRACE, dataset: acm, choe.shots: 5}, macro_f1: 0.8255, micro_f1: 0.8201}
  - {where: {variant: GRACE, dataset: dblp, choe.shots: 5}, macro_f1: 0.7060, micro_f1: 0.7178}
  - {where: {variant: GRACE, dataset: aminer, choe.shots: 5}, macro_f1: 0.2464, micro_f1: 0.2983}
  - {where: {variant: GRACE, dataset: freebase, choe.shots: 5}, macro_f1: 0.3308, micro_f1: 0.3514}
  - {where: {variant: HeCo, dataset: acm, choe.shots: 5}, macro_f1: 0.7440, micro_f1: 0.7637}
  - {where: {variant: HeCo, dataset: dblp, choe.shots: 5}, macro_f1: 0.8727, micro_f1: 0.8806}
  - {where: {variant: HeCo, dataset: aminer, choe.shots: 5}, macro_f1: 0.2407, micro_f1: 0.2764}
  - {where: {variant: HeCo, dataset: freebase, choe.shots: 5}, macro_f1: 0.3668, micro_f1: 0.4007}
  - {where: {variant: HGMAE, dataset: acm, choe.shots: 5}, macro_f1: 0.8132, micro_f1: 0.8131}
  - {where: {variant: HGMAE, dataset: dblp, choe.shots: 5}, macro_f1: 0.7544, micro_f1: 0.7675}
  - {where: {variant: HGMAE, dataset: aminer, choe.shots: 5}, macro_f1: 0.2427, micro_f1: 0.3166}
  - {where: {variant: HGMAE, dataset: freebase, choe.shots: 5}, macro_f1: 0.3245, micro_f1: 0.3579}
  - {where: {variant: HERO, dataset: acm, choe.shots: 5}, macro_f1: 0.8324, micro_f1: 0.8383}
  - {where: {variant: HERO, dataset: dblp, choe.shots: 5}, macro_f1: 0.8040, micro_f1: 0.8075}
  - {where: {variant: HERO, dataset: aminer, choe.shots: 5}, macro_f1: 0.2798, micro_f1: 0.2950}
  - {where: {variant: HERO, dataset: freebase, choe.shots: 5}, macro_f1: 0.3141, micro_f1: 0.3333}
  - {where: {variant: GraphPrompt, dataset: acm, choe.shots: 5}, macro_f1: 0.7064, micro_f1: 0.7019}
  - {where: {variant: GraphPrompt, dataset: dblp, choe.shots: 5}, macro_f1: 0.8703, micro_f1: 0.8782}
  - {where: {variant: GraphPrompt, dataset: aminer, choe.shots: 5}, macro_f1: 0.2804, micro_f1: 0.3152}
  - {where: {variant: GraphPrompt, dataset: freebase, choe.shots: 5}, macro_f1: 0.3996, micro_f1: 0.4339}
  - {where: {variant: GPF-plus, dataset: acm, choe.shots: 5}, macro_f1: 0.8220, micro_f1: 0.8267}
  - {where: {variant: GPF-plus, dataset: dblp, choe.shots: 5}, macro_f1: 0.5645, micro_f1: 0.5912}
  - {where: {variant: GPF-plus, dataset: aminer, choe.shots: 5}, macro_f1: 0.2027, micro_f1: 0.3357}
  - {where: {variant: GPF-plus, dataset: freebase, choe.shots: 5}, macro_f1: 0.2843, micro_f1: 0.3661}
  - {where: {variant: EdgePrompt, dataset: acm, choe.shots: 5}, macro_f1: 0.3372, micro_f1: 0.4680}
  - {where: {variant: EdgePrompt, dataset: dblp, choe.shots: 5}, macro_f1: 0.5667, micro_f1: 0.6122}
  - {where: {variant: EdgePrompt, dataset: aminer, choe.shots: 5}, macro_f1: 0.1577, micro_f1: 0.3292}
  - {where: {variant: EdgePrompt, dataset: freebase, choe.shots: 5}, macro_f1: 0.2372, micro_f1: 0.3437}
  - {where: {variant: HGPrompt, dataset: acm, choe.shots: 5}, macro_f1: 0.7136, micro_f1: 0.7108}
  - {where: {variant: HGPrompt, dataset: dblp, choe.shots: 5}, macro_f1: 0.8818, micro_f1: 0.8901}
  - {where: {variant: HGPrompt, dataset: aminer, choe.shots: 5}, macro_f1: 0.2956, micro_f1: 0.3581}
  - {where: {variant: HGPrompt, dataset: freebase, choe.shots: 5}, macro_f1: 0.4091, micro_f1: 0.4283}
  - {where: {variant: HetGPT, dataset: acm, choe.shots: 5}, macro_f1: 0.6556, micro_f1: 0.7274}
  - {where: {variant: HetGPT, dataset: dblp, choe.shots: 5}, macro_f1: 0.5883, micro_f1: 0.6413}
  - {where: {variant: HetGPT, dataset: aminer, choe.shots: 5}, macro_f1: 0.2074, micro_f1: 0.4801}
  - {where: {variant: HetGPT, dataset: freebase, choe.shots: 5}, macro_f1: 0.2994, micro_f1: 0.4565}
  - {where: {variant: GraphLoRA, dataset: acm, choe.shots: 5}, macro_f1: 0.6786, micro_f1: 0.6947}
  - {where: {variant: GraphLoRA, dataset: dblp, choe.shots: 5}, macro_f1: 0.6921, micro_f1: 0.7043}
  - {where: {variant: GraphLoRA, dataset: aminer, choe.shots: 5}, macro_f1: 0.2529, micro_f1: 0.2868}
  - {where: {variant: GraphLoRA, dataset: freebase, choe.shots: 5}, macro_f1: 0.3292, micro_f1: 0.3408}
