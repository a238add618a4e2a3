# The last stage of fewturn/small. Its card gives the steps and rates of the earlier ones.
steps: 900
rows: 2
length: 1024
learning_rate: 0.0002
scorings: 1
corpora:
  - {data: fewturn/multiwoz, split: train, share: 58, swapped: 0.15, strangers: 0.5, stalls: 0.15}
  - {data: fewturn/everyday-town, split: train, share: 18, swapped: 0.6, strangers: 0.8, detours: 0.3, stalls: 0.5}
  - {data: fewturn/everyday, split: train, share: 17, swapped: 0.45, strangers: 0.03, detours: 0.1, stalls: 0.5}
  - {data: fewturn/everyday-dense, split: train, share: 7, swapped: 0.5, strangers: 0.03, detours: 0.1, stalls: 0.5}
withheld:
  - {data: fewturn/everyday, split: validation}
