# The last stage of fewturn/base. Its card gives the steps and rates of the earlier ones.
steps: 2650
rows: 2
rank: 32
learning_rate: 0.00035
scorings: 1
corpora:
  - {data: fewturn/everyday, split: train, share: 83, swapped: 0.35, strangers: 0.12}
  - data: fewturn/sgd-x
    split: train
    share: 15
    strangers: 0.05
    without: [Banks, Events, Hotels, RentalCars, Restaurants, RideSharing, Travel]
  - data: fewturn/star
    split: train
    share: 2
    only: [apartment_schedule, meeting_schedule, plane_book, plane_search, spaceship_access_codes,
      spaceship_life_support, trip_directions, weather]
withheld:
  - {data: fewturn/everyday, split: validation}
