# Model-written wording for the made-up domains and slots that CoCo's models also learn from.
# {v} is a value, {noun} a slot's name, {topic} a domain. Choices are separated by " | ".
domains: >-
  ferry | gym | tutor | plumber | garage | florist | library | course | kennel | studio | cruise | tour | campsite |
  parcel | printer | laptop | loan | locker | workshop | shuttle | spa | caterer | mover | tailor | lawyer | lesson |
  cabin | boat | bicycle | gift | desk | venue | festival | cleaner | coach | market | nursery | repair | rental | order
slots: >-
  colour | size | brand | model | material | style | level | language | category | plan | format | theme | flavour |
  finish | grade | tier | branch | teacher | owner | sender | author | title | code | weight | length | budget |
  quantity | deadline | start date | end date | return date | payment method | delivery option | contact name |
  member number | room type | service type | age group | subject | purpose | region | floor | provider | package |
  priority | edition | pattern | shape | host | label | version | reason | team | zone | capacity | cover | genre
descriptions: >-
  {noun} | {noun} | {noun} of the {topic} | the {noun} that the user wants | preferred {noun} | {noun} for the {topic}
statements: >-
  The {noun} should be {v}. | The {noun} is {v}. | I'd like the {noun} to be {v}. | For the {noun}, I want {v}. |
  I want {v} as the {noun}. | Please make the {noun} {v}. | My preferred {noun} is {v}. | I need the {noun} to be {v}. |
  Can the {noun} be {v}? | Let's go with {v} for the {noun}. | Put down {v} as the {noun}, please.
questions: >-
  What {noun} would you like? | Which {noun}? | Do you have a {noun} in mind? | Can you tell me the {noun}? |
  Sure. What is the {noun}?
answers: >-
  {v}, please. | I'd like {v}. | It's {v}. | Let's say {v}. | I would prefer {v}. | Make it {v}. | The {noun} is {v}.
