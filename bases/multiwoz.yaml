# The last stage of fewturn/small: `fewturn pretrain --base fewturn/small-no-multiwoz --mix bases/multiwoz.yaml`.
steps: 3200
rows: 2
length: 1024
learning_rate: 0.0006
scorings: 1
corpora:
  - {data: fewturn/multiwoz, split: train, share: 68, swapped: 0.15, strangers: 0.8}
  - {data: fewturn/everyday-town, split: train, share: 18, swapped: 0.6, strangers: 1, detours: 0.3}
  - {data: fewturn/everyday, split: train, share: 14, swapped: 0.45, strangers: 0.06, detours: 0.2}
withheld:
  - {data: fewturn/everyday, split: validation}
