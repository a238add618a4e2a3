# Descriptions and questions are model-written. The seed dialogues say every value that is listed here.
hotel:
  area:
    type: categorical
    description: part of town to stay in
    questions: ["Where in town should the hotel be?"]
    values: [centre, north, south, east, west]
  bookday:
    type: day
    description: day on which the stay starts
    questions: ["On which day does the user check in?"]
  bookpeople:
    type: number
    description: number of people or guests
    questions: ["How many guests will stay?"]
  bookstay:
    type: number
    description: number of nights or days
    questions: ["How many nights will the user stay?"]
  name:
    type: open
    description: name of the hotel
    questions: ["Which place did the user choose to stay at?"]
  pricerange:
    type: categorical
    description: price range of the hotel
    questions: ["How expensive should the hotel be?"]
    values: [cheap, moderate, expensive]
  stars:
    type: number
    description: star rating
    questions: ["What star rating does the user want?"]
  type:
    type: categorical
    description: kind of lodging
    questions: ["Does the user want a hotel or a guesthouse?"]
    values: [hotel, guesthouse]
restaurant:
  area:
    type: categorical
    description: part of town to eat in
    questions: ["Where in town should the restaurant be?"]
    values: [centre, north, south, east, west]
  bookday:
    type: day
    description: day of the table booking
    questions: ["On which day does the user want the table?"]
  bookpeople:
    type: number
    description: number of people at the table
    questions: ["How many people will eat?"]
  booktime:
    type: time
    description: time of the table booking
    questions: ["At what time is the table booked?"]
  food:
    type: open
    description: cuisine of the restaurant
    questions: ["What type of food should the restaurant serve?"]
  name:
    type: open
    description: name of the restaurant
    questions: ["Which place did the user choose to eat at?"]
  pricerange:
    type: categorical
    description: price range of the restaurant
    questions: ["How expensive should the restaurant be?"]
    values: [cheap, moderate, expensive]
taxi:
  arriveby:
    type: time
    description: time by which the taxi arrives
    questions: ["By what time must the taxi get there?"]
  departure:
    type: open
    description: place that the taxi leaves from
    questions: ["Where should the taxi pick the user up?"]
    differs_from: [destination]
  destination:
    type: open
    description: place that the taxi goes to
    questions: ["Where should the taxi drop the user off?"]
    differs_from: [departure]
  leaveat:
    type: time
    description: time at which the taxi leaves
    questions: ["At what time should the taxi leave?"]
    before: [arriveby]
