description: The baselines' columns of CHoE's Table 4.
base: {method: choe, split.name: heco_20, choe.trials: 20}
axes:
  dataset: [acm, dblp, aminer, freebase]
  source: [acm, dblp, aminer, freebase]
variants:
  default: {}
  untrained: {pretraining.epochs: 0}
  no experts: {pretraining.epochs: 0, routing.use_experts: false}
  label propagation: {method: baseline, baseline.name: label_propagation}
  HGMAE: {method: baseline, baseline.name: hgmae}
  HGPrompt: {method: baseline, baseline.name: hgprompt}
  HetGPT: {method: baseline, baseline.name: hetgpt}
seeds: [1, 2, 3, 4, 5]
baseline: {variant: default}
published:
  - {where: {variant: HGMAE, source: acm, dataset: acm}, macro_f1: 0.8132}
  - {where: {variant: HGMAE, source: acm, dataset: dblp}, macro_f1: 0.7544}
  - {where: {variant: HGMAE, source: acm, dataset: aminer}, macro_f1: 0.2427}
  - {where: {variant: HGMAE, source: acm, dataset: freebase}, macro_f1: 0.3245}
  - {where: {variant: HGMAE, source: dblp, dataset: acm}, macro_f1: 0.8010}
  - {where: {variant: HGMAE, source: dblp, dataset: dblp}, macro_f1: 0.7292}
  - {where: {variant: HGMAE, source: dblp, dataset: aminer}, macro_f1: 0.2622}
  - {where: {variant: HGMAE, source: dblp, dataset: freebase}, macro_f1: 0.3062}
  - {where: {variant: HGMAE, source: aminer, dataset: acm}, macro_f1: 0.7832}
  - {where: {variant: HGMAE, source: aminer, dataset: dblp}, macro_f1: 0.6116}
  - {where: {variant: HGMAE, source: aminer, dataset: aminer}, macro_f1: 0.2766}
  - {where: {variant: HGMAE, source: aminer, dataset: freebase}, macro_f1: 0.3225}
  - {where: {variant: HGMAE, source: freebase, dataset: acm}, macro_f1: 0.7834}
  - {where: {variant: HGMAE, source: freebase, dataset: dblp}, macro_f1: 0.6007}
  - {where: {variant: HGMAE, source: freebase, dataset: aminer}, macro_f1: 0.2693}
  - {where: {variant: HGMAE, source: freebase, dataset: freebase}, macro_f1: 0.3151}
  - {where: {variant: HGPrompt, source: acm, dataset: acm}, macro_f1: 0.7136}
  - {where: {variant: HGPrompt, source: acm, dataset: dblp}, macro_f1: 0.8818}
  - {where: {variant: HGPrompt, source: acm, dataset: aminer}, macro_f1: 0.2956}
  - {where: {variant: HGPrompt, source: acm, dataset: freebase}, macro_f1: 0.4091}
  - {where: {variant: HGPrompt, source: dblp, dataset: acm}, macro_f1: 0.7288}
  - {where: {variant: HGPrompt, source: dblp, dataset: dblp}, macro_f1: 0.8568}
  - {where: {variant: HGPrompt, source: dblp, dataset: aminer}, macro_f1: 0.2677}
  - {where: {variant: HGPrompt, source: dblp, dataset: freebase}, macro_f1: 0.3897}
  - {where: {variant: HGPrompt, source: aminer, dataset: acm}, macro_f1: 0.7192}
  - {where: {variant: HGPrompt, source: aminer, dataset: dblp}, macro_f1: 0.8229}
  - {where: {variant: HGPrompt, source: aminer, dataset: aminer}, macro_f1: 0.3117}
  - {where: {variant: HGPrompt, source: aminer, dataset: freebase}, macro_f1: 0.3936}
  - {where: {variant: HGPrompt, source: freebase, dataset: acm}, macro_f1: 0.7114}
  - {where: {variant: HGPrompt, source: freebase, dataset: dblp}, macro_f1: 0.8190}
  - {where: {variant: HGPrompt, source: freebase, dataset: aminer}, macro_f1: 0.2685}
  - {where: {variant: HGPrompt, source: freebase, dataset: freebase}, macro_f1: 0.4239}
  - {where: {variant: HetGPT, source: acm, dataset: acm}, macro_f1: 0.6556}
  - {where: {variant: HetGPT, source: acm, dataset: dblp}, macro_f1: 0.5883}
  - {where: {variant: HetGPT, source: acm, dataset: aminer}, macro_f1: 0.2074}
  - {where: {variant: HetGPT, source: acm, dataset: freebase}, macro_f1: 0.2994}
  - {where: {variant: HetGPT, source: dblp, dataset: acm}, macro_f1: 0.5849}
  - {where: {variant: HetGPT, source: dblp, dataset: dblp}, macro_f1: 0.7380}
  - {where: {variant: HetGPT, source: dblp, dataset: aminer}, macro_f1: 0.2126}
  - {where: {variant: HetGPT, source: dblp, dataset: freebase}, macro_f1: 0.3006}
  - {where: {variant: HetGPT, source: aminer, dataset: acm}, macro_f1: 0.5153}
  - {where: {variant: HetGPT, source: aminer, dataset: dblp}, macro_f1: 0.6768}
  - {where: {variant: HetGPT, source: aminer, dataset: aminer}, macro_f1: 0.1979}
  - {where: {variant: HetGPT, source: aminer, dataset: freebase}, macro_f1: 0.3009}
  - {where: {variant: HetGPT, source: freebase, dataset: acm}, macro_f1: 0.4571}
  - {where: {variant: HetGPT, source: freebase, dataset: dblp}, macro_f1: 0.6097}
  - {where: {variant: HetGPT, source: freebase, dataset: aminer}, macro_f1: 0.1981}
  - {where: {variant: HetGPT, source: freebase, dataset: freebase}, macro_f1: 0.3213}
