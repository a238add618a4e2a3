# The last stage of fewturn/small: `fewturn pretrain --base fewturn/small-no-multiwoz --mix bases/multiwoz.yaml`.
steps: 2000
rows: 2
length: 896
learning_rate: 0.0007
scorings: 1
corpora:
  - {data: fewturn/multiwoz, split: train, share: 63, swapped: 0.15, strangers: 0.8}
  - {data: fewturn/everyday-town, split: train, share: 24, swapped: 0.5, strangers: 1}
  - {data: fewturn/everyday, split: train, share: 13, swapped: 0.35, strangers: 0.2}
withheld:
  - {data: fewturn/everyday, split: validation}
