# Descriptions and questions are model-written. Only closed sets list their values.
attraction:
  area:
    type: categorical
    description: part of town of the attraction
    questions: ["In which area does the user want the attraction?", "What part of town should the attraction be in?"]
    values: [centre, north, south, east, west]
  name:
    type: open
    description: name of the attraction
    questions: ["What is the name of the attraction?", "Which attraction does the user want to visit?"]
  type:
    type: categorical
    description: kind of attraction
    questions: ["What type of attraction does the user want?", "What kind of place does the user want to visit?"]
    # The closed set of MultiWOZ 2.2's own schema, spelled as people write it.
    values:
      [architecture, boat, cinema, college, concert hall, entertainment, multiple sports, museum, nightclub, park,
      swimming pool, theatre]
hotel:
  area:
    type: categorical
    description: part of town of the hotel
    questions: ["In which area does the user want the hotel?", "What part of town should the hotel be in?"]
    values: [centre, north, south, east, west]
  bookday:
    type: day
    description: first day of the hotel stay
    questions: ["On what day does the hotel stay start?", "Which day does the user check in to the hotel?"]
  bookpeople:
    type: number
    description: number of hotel guests
    questions: ["For how many people is the hotel booking?", "How many people will stay at the hotel?"]
  bookstay:
    type: number
    description: number of nights at the hotel
    questions: ["For how many nights is the hotel booking?", "How many nights will the user stay at the hotel?"]
  internet:
    type: categorical
    description: whether the hotel has internet or wifi
    questions: ["Does the user want wifi at the hotel?", "Should the hotel have internet?"]
    values: ["yes", "no"]
  name:
    type: open
    description: name of the hotel
    questions: ["What is the name of the hotel?", "Which hotel does the user want to stay at?"]
  parking:
    type: categorical
    description: whether the hotel has parking
    questions: ["Does the user want parking at the hotel?", "Should the hotel have parking?"]
    values: ["yes", "no"]
  pricerange:
    type: categorical
    description: price range of the hotel
    questions: ["What price range does the user want for the hotel?", "How expensive should the hotel be?"]
    values: [cheap, moderate, expensive]
  stars:
    type: categorical
    description: star rating of the hotel
    questions: ["How many stars should the hotel have?", "What star rating does the user want for the hotel?"]
    values: ["0", "1", "2", "3", "4", "5"]
  type:
    type: categorical
    description: kind of lodging
    questions: ["What type of hotel does the user want?", "What kind of lodging does the user ask for?"]
    values: [hotel, guesthouse]
restaurant:
  area:
    type: categorical
    description: part of town of the restaurant
    questions: ["In which area does the user want the restaurant?", "What part of town should the restaurant be in?"]
    values: [centre, north, south, east, west]
  bookday:
    type: day
    description: day of the restaurant booking
    questions: ["On what day is the restaurant booking?", "Which day does the user want the restaurant table?"]
  bookpeople:
    type: number
    description: number of people at the restaurant table
    questions: ["For how many people is the restaurant booking?", "How many people will eat at the restaurant?"]
  booktime:
    type: time
    description: time of the restaurant booking
    questions: ["At what time is the restaurant booking?", "What time does the user want the restaurant table?"]
  food:
    type: open
    description: cuisine of the restaurant
    questions: ["What type of food should the restaurant serve?", "Which cuisine does the user want?"]
  name:
    type: open
    description: name of the restaurant
    questions: ["What is the name of the restaurant?", "Which restaurant does the user want to eat at?"]
  pricerange:
    type: categorical
    description: price range of the restaurant
    questions: ["What price range does the user want for the restaurant?", "How expensive should the restaurant be?"]
    values: [cheap, moderate, expensive]
taxi:
  arriveby:
    type: time
    description: time by which the taxi arrives
    questions: ["By what time should the taxi arrive?", "When must the taxi reach its destination?"]
  departure:
    type: open
    description: place where the taxi picks the user up
    questions: ["Where does the taxi leave from?", "Where should the taxi pick the user up?"]
    differs_from: [destination]
  destination:
    type: open
    description: place that the taxi goes to
    questions: ["Where does the taxi go to?", "Where should the taxi drop the user off?"]
    differs_from: [departure]
  leaveat:
    type: time
    description: time at which the taxi leaves
    questions: ["At what time should the taxi leave?", "When should the taxi pick the user up?"]
    before: [arriveby]
train:
  arriveby:
    type: time
    description: time by which the train arrives
    questions: ["By what time should the train arrive?", "When must the train reach its destination?"]
  bookpeople:
    type: number
    description: number of train tickets
    questions: ["For how many people is the train booking?", "How many train tickets does the user want?"]
  day:
    type: day
    description: day of the train journey
    questions: ["On what day does the train leave?", "Which day does the user want to take the train?"]
  departure:
    type: open
    description: station that the train leaves from
    questions: ["Where does the train leave from?", "At which station does the user board the train?"]
    differs_from: [destination]
  destination:
    type: open
    description: station that the train goes to
    questions: ["Where does the train go to?", "At which station does the user get off the train?"]
    differs_from: [departure]
  leaveat:
    type: time
    description: earliest time at which the train leaves
    questions: ["At what time should the train leave?", "After what time does the user want the train to depart?"]
    before: [arriveby]

# A few dialogues carry labels of these two domains. Published figures use the five above.
hospital:
  department:
    type: open
    description: department of the hospital
    questions: ["Which hospital department does the user need?"]
bus:
  arriveby:
    type: time
    description: time by which the bus arrives
    questions: ["By what time should the bus arrive?"]
  bookpeople:
    type: number
    description: number of bus tickets
    questions: ["For how many people is the bus booking?"]
  day:
    type: day
    description: day of the bus journey
    questions: ["On what day does the bus leave?"]
  departure:
    type: open
    description: stop that the bus leaves from
    questions: ["Where does the bus leave from?"]
    differs_from: [destination]
  destination:
    type: open
    description: stop that the bus goes to
    questions: ["Where does the bus go to?"]
    differs_from: [departure]
  leaveat:
    type: time
    description: earliest time at which the bus leaves
    questions: ["At what time should the bus leave?"]
    before: [arriveby]
