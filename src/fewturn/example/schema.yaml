# Model-written. Every field is optional: what is left out is inferred from the dialogues.
bikeshop:
  repair:
    type: open
    description: part of the bike to fix
    questions: ["Which part of the bike needs fixing?"]
  customer:
    type: open
    description: name of the customer
    questions: ["What is the customer's name?"]
  bike:
    type: categorical
    description: kind of bike
    questions: ["What kind of bike does the user have?"]
    values: [road, mountain, electric, folding, cargo]
  day:
    type: day
    description: day of the repair
    questions: ["On what day will the user bring the bike?"]
  time:
    type: time
    description: drop-off time
    questions: ["At what time will the user bring the bike?"]
  loaner:
    type: categorical
    description: whether the user wants a courtesy bike or spare bike
    questions: ["Does the user want to borrow a courtesy bike?"]
    values: ["yes", "no"]
