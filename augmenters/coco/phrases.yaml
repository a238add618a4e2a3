# Model-written wording for the made-up domains and slots that CoCo's models also learn from.
# {v} is a value, {noun} a slot's name, {topic} a domain. Choices are separated by " | ".
domains: >-
  ferry | gym | tutor | plumber | garage | florist | library | course | kennel | studio | cruise | tour | campsite |
  parcel | printer | laptop | loan | locker | workshop | shuttle | spa | caterer | mover | tailor | lawyer | lesson |
  cabin | boat | bicycle | gift | desk | venue | festival | cleaner | coach | market | nursery | repair | rental | order

# By kind of slot. The user makes one of the `statements`, or gives one of the `answers` to one of the `questions`.
slots:
  open:
    nouns: >-
      colour | size | brand | model | material | style | level | language | category | plan | format | theme | flavour |
      finish | grade | tier | branch | teacher | owner | sender | author | title | code | weight | length | budget |
      quantity | deadline | start date | end date | return date | payment method | delivery option | member number |
      room type | service type | age group | subject | purpose | region | floor | provider | package | priority |
      edition | pattern | shape | host | label | version | reason | team | zone | capacity | cover | genre
    descriptions: >-
      {noun} | {noun} | {noun} of the {topic} | the {noun} that the user wants | preferred {noun} | {noun} for the {topic}
    statements: >-
      The {noun} should be {v}. | The {noun} is {v}. | I'd like the {noun} to be {v}. | For the {noun}, I want {v}. |
      I want {v} as the {noun}. | Please make the {noun} {v}. | My preferred {noun} is {v}. |
      I need the {noun} to be {v}. | Can the {noun} be {v}? | Let's go with {v} for the {noun}.
    questions: >-
      What {noun} would you like? | Which {noun}? | Do you have a {noun} in mind? | Can you tell me the {noun}? |
      Sure. What is the {noun}?
    answers: >-
      {v}, please. | I'd like {v}. | It's {v}. | Let's say {v}. | I would prefer {v}. | Make it {v}. | The {noun} is {v}.
  # Here {v} is the noun itself, and the value is "yes".
  feature:
    nouns: >-
      insurance | breakfast | delivery | gift wrap | air conditioning | storage | laundry | wheelchair access | subtitles |
      child seat | warranty | receipt | balcony | cleaning | assembly | reminder | extra towels | late checkout |
      vegan options | tracking | heating | pool | guide | refund | installation | helmet | garden | shower | upgrade
    descriptions: >-
      {noun} | whether the user wants {noun} | whether the {topic} has {noun} | whether {noun} is included |
      flag for {noun}
    statements: >-
      I also need the {v}. | I'd like the {v} as well. | It should include the {v}. | Please add the {v}. |
      I want the {v} too. | It must come with the {v}.
    questions: Do you need the {noun}? | Would you like the {noun}? | Shall I add the {noun}?
    answers: Yes, I need the {v}. | Yes, I'd like the {v}. | Yes, please add the {v}.
  person:
    nouns: customer | client | guest name | patient | contact name | caller | passenger name | member | student
    descriptions: >-
      {noun} | name of the {noun} | the user's name | name on the booking | full name of the {noun}
    statements: My name is {v}. | Please put it under {v}. | It's for {v}. | The booking is in the name of {v}.
    questions: May I have your name? | Who is it for? | What name shall I put down?
    answers: It's {v}. | My name is {v}. | {v}.
