# The last stage of fewturn/base. Its card gives the steps and rates of the earlier ones.
steps: 5000
rows: 2
length: 1024
rank: 32
learning_rate: 0.0004
scorings: 1
corpora:
  - {data: fewturn/everyday, split: train, share: 73, swapped: 0.45, strangers: 0.06, detours: 0.2}
  - data: fewturn/sgd-x
    split: train
    share: 25
    strangers: 0.05
    without: [Banks, Events, Hotels, RentalCars, Restaurants, RideSharing, Travel]
  - data: fewturn/star
    split: train
    share: 2
    only: [apartment_schedule, meeting_schedule, plane_book, plane_search, spaceship_access_codes,
      spaceship_life_support, trip_directions, weather]
withheld:
  - {data: fewturn/everyday, split: validation}
