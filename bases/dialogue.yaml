# Dialogue in general. Nothing here touches MultiWOZ's domains, or the withheld ones and their relatives.
steps: 800
rows: 2
length: 1008
rank: 32
learning_rate: 0.0004
scorings: 1
corpora:
  - {data: fewturn/everyday, split: train, share: 73, swapped: 0.45, strangers: 0.04, detours: 0.2}
  - data: fewturn/sgd-x
    split: train
    share: 25
    strangers: 0.03
    without: [Banks, Events, Hotels, RentalCars, Restaurants, RideSharing, Travel]
  - data: fewturn/star
    split: train
    share: 2
    only: [apartment_schedule, meeting_schedule, plane_book, plane_search, spaceship_access_codes,
      spaceship_life_support, trip_directions, weather]
withheld:
  - {data: fewturn/everyday, split: validation}
  - {data: fewturn/sgd-x, split: validation, only: [Banks, Events, Hotels_4, RentalCars], dialogues: 80}
  - {data: fewturn/star, split: train, only: [doctor_followup, doctor_schedule, party_plan, party_rsvp], dialogues: 60}
