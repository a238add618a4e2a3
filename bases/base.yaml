# The last stage of fewturn/base. Its card gives the steps and rates of the earlier ones.
steps: 600
rows: 2
length: 1024
rank: 32
learning_rate: 0.0002
scorings: 1
corpora:
  - {data: fewturn/everyday, split: train, share: 59, swapped: 0.45, strangers: 0.04, detours: 0.1, stalls: 0.5}
  - {data: fewturn/everyday-dense, split: train, share: 28, swapped: 0.5, strangers: 0.04, detours: 0.1, stalls: 0.5}
  - data: fewturn/sgd-x
    split: train
    share: 12
    strangers: 0.03
    without: [Banks, Events, Hotels, RentalCars, Restaurants, RideSharing, Travel]
  - data: fewturn/star
    split: train
    share: 1
    only: [apartment_schedule, meeting_schedule, plane_book, plane_search, spaceship_access_codes,
      spaceship_life_support, trip_directions, weather]
withheld:
  - {data: fewturn/everyday, split: validation}
