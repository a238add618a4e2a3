# Model-written wording for drills. {v} is a value, {noun} a slot's name in words, {thing} what the talk is about.
# Choices are separated by " | ".

# How a value is worded. A slot takes the first role whose `types` hold its type and whose `when` pattern is found in
# its name, or failing that in its description. A phrase that starts with "<" stands before the thing; "=" replaces it.
roles:
  name:
    types: [open]
    when: '\b(name|title)\b'
    phrases: called {v} | named {v} | by the name of {v} | that is called {v} | called {v} | ={v} | ={v} | ={v}
    asks: What is the name? | Do you have a name in mind? | Which one would you like?
    nouns: name
  origin:
    types: [open, categorical]
    when: '\b(from|origin|departure|pick ?up)\b'
    phrases: from {v} | from {v} | leaving from {v} | departing from {v} | that leaves {v} | out of {v} | departing {v} | to pick me up at {v}
    asks: Where are you leaving from? | Where will you be departing from? | What is your point of departure? | Where from?
    nouns: starting point
  destination:
    types: [open, categorical]
    when: '^to\b|\bdestination\b|\b(goes|going) to\b'
    phrases: to {v} | to {v} | going to {v} | heading to {v} | that goes to {v} | arriving in {v} | to take me to {v} | into {v}
    asks: Where are you going? | What is your destination? | Where would you like to go? | Where to?
    nouns: destination
  area:
    types: [categorical]
    when: '\b(area|region|district)\b'
    phrases: in the {v} | in the {v} of town | in the {v} area | on the {v} side | located in the {v} | in the {v} part of the city
    asks: Which area would you like? | What part of town do you have in mind? | Do you have a preferred location?
    nouns: area | location | part of town
  city:
    types: [open]
    when: '\b(city|location|area|town)\b'
    phrases: in {v} | in {v} | near {v} | around {v} | located in {v}
    asks: In which city? | Where should I look?
    nouns: location | city
  price:
    types: [categorical]
    when: 'price|budget'
    phrases: <{v} | <{v} | in the {v} price range | <{v} priced | with a {v} price | that is {v}
    asks: What price range would you like? | Do you have a budget in mind? | Does the price matter?
    nouns: price | price range | cost
  kind:
    types: [open, categorical]
    when: '\b(type|kind|category|genre)\b'
    phrases: =a {v} | =a {v} | =a {v} | =a {v} | =some {v}s | =any {v}s | <{v} | in the type of {v} | preferably a {v}
    asks: What type are you interested in? | What kind of {thing} would you like?
    nouns: type | kind
  arrival:
    types: [time]
    when: 'arriv|\b(end|until|finish)'
    phrases: arriving by {v} | that arrives by {v} | to arrive by {v} | to get there by {v} | that gets in before {v} | arriving at {v} | by {v}
    asks: When do you need to arrive? | What time would you like to arrive by?
    nouns: arrival time
  leaving:
    types: [time]
    when: 'leav|depart|pick ?up'
    phrases: leaving after {v} | that leaves after {v} | to leave at {v} | departing after {v} | leaving at {v} | sometime after {v} | after {v}
    asks: When would you like to leave? | What time do you want to depart?
    nouns: departure time
  time:
    types: [time]
    phrases: at {v} | at {v} | for {v} | around {v}
    asks: At what time? | What time would you like? | What time suits you?
    nouns: time
  day:
    types: [day]
    phrases: on {v} | on {v} | for {v} | this {v} | starting {v} | starting from {v}
    asks: On what day? | What day would you like? | Which day suits you?
    nouns: day
  date:
    types: [open, date]
    when: '\b(date|day)\b'
    phrases: on {v} | for {v} | {v}
    asks: On what date? | For which day?
    nouns: date | day
  people:
    types: [number, categorical]
    when: 'people|person|guest|ticket|passenger|seat|adult|traveler|party|rider'
    phrases: for {v} people | for {v} people | for {v} | for {v} | for {v} of us | for a party of {v} | with {v} {unit} | for {v} {unit}
    asks: For how many people? | How many {unit} do you need? | How many are in your party?
    nouns: number of people | group of people
  duration:
    types: [number, categorical]
    when: '\b(nights|days|hours|weeks)\b'
    phrases: for {v} {unit} | for {v} {unit} | and {v} {unit} | lasting {v} {unit}
    asks: For how many {unit}? | For how long?
    nouns: number of {unit}
  rating:
    types: [number, categorical]
    when: '\b(stars?|rating)\b'
    phrases: <{v} star | <{v}-star | with {v} stars | with a rating of {v} | rated {v} stars | with a {v} star rating
    asks: How many stars would you like? | Do you have a rating in mind?
    nouns: rating | stars
  count:
    types: [number]
    phrases: with {v} {unit} | for {v} {unit} | with {noun} {v}
  other:
    types: [open, categorical, duration, money, phone, email]
    phrases: <{v} | with {v} {noun} | that has {v} {noun} | with the {noun} {v} | where the {noun} is {v} | for {v}

wanted: with {noun} | with free {noun} | that has {noun} | that includes {noun} | and I need {noun} | that offers {noun} | and it should have {noun}
unwanted: without {noun} | with no {noun} | but I don't need {noun} | and it doesn't need to have {noun}
alone: for just me | just for myself | for one person | for one | for me only
asks: What {noun} would you like? | Do you have a preference for the {noun}? | Is there a particular {noun} you want? | Which {noun}?
asks_whether: Do you need {noun}? | Would you like {noun}? | Should it have {noun}?

openers: >-
  I need {thing} | I'm looking for {thing} | Can you help me find {thing} | I would like {thing} | Hi, I want {thing} |
  I am also looking for {thing} | Please find me {thing} | I also need {thing} | Could you book {thing} |
  Can you give me information about {thing} | Is there {thing} | Yes, I need to find {thing} | Tell me about {thing} | Great. I also need to book {thing} | Can you recommend {thing} |
  Thanks. I'd also like {thing} | What can you tell me about {thing} | Hello, do you have {thing}
followers: >-
  I'd like {thing} | I need {thing} | I would prefer {thing} | Preferably {thing} | It should be {thing} | I want {thing} |
  Let's go with {thing} | I was hoping for {thing}
bookings: Please book it | Please make a reservation | Can you book it | I'd like to reserve it | Make a booking | I need it | Book that
replies: "{v}. | {v}, please. | {v} would be great. | I'd like {v}. | Let's say {v}. | It's {v}. | {v}, I think. | Make it {v}."
changes: >-
  How about {thing} instead? | What about {thing}? | Actually, I'd rather have {thing}. | Can you try {thing}? |
  Okay, then try {thing}. | Sorry, I meant {thing}. | In that case, is there {thing}?
indifferent: >-
  It doesn't matter. | I don't care. | No preference. | I don't have a preference. | Any is fine. | Anything will do. |
  Not really. | No, it doesn't matter to me. | I'm not picky. | Surprise me. | No, I don't. | Either is fine. | I'm flexible. | Whichever you like.
indifferent_to: >-
  The {noun} doesn't matter. | I don't care about the {noun}. | Any {noun} is fine. | I have no preference on {noun}. |
  I'm open to any {noun}. | The {noun} isn't important.
withdrawals: Forget the {noun} I gave. | Please remove the {noun}. | Scrap the {noun}, I take that back.
same: the same {noun} | the same {noun} as my {thing} | the same {noun} as the {thing}
# How the user points back to a value of each role. {v} is one of `same`.
pointers:
  area: in {v}
  price: in {v}
  city: there | there | there | in that city | in that area | in {v}
  day: for {v} | on {v} | for {v} | on that day
  date: for {v} | on that day | on that date
  people: for {v}
"yes": Yes, please. | Yes. | Yes, I do. | That would be great.
"no": No. | No, thanks. | No, I don't need that.
accepts: >-
  Yes, please. | That sounds good. | Sounds great. | Perfect. | Yes, that will work. | Sure, that's fine. | I'll take it. | Great.
rejects: >-
  No, is there anything else? | I don't like that one. What else is there? | Hmm, do you have another? |
  Sounds good, but what other options are there? | Can you find me something else? | Not right now. | Maybe later.
corrections: No, {v}. | No, make it {v}. | No, I need {v}. | Sorry, it should be {v}. | Actually, I'd prefer {v}.
picks: "{v} sounds good. | I'll take {v}. | Let's try {v}. | Tell me more about {v}."
questions: >-
  What is the address? | Can I get the phone number? | How much does it cost? | What is the {noun}? | Can you tell me the {noun}? |
  I need the reference number too. | What do you recommend? | Could you give me the details?
thanks: Thanks, that's all I need. | No, that will be all. Goodbye. | Great, thank you! | That's everything for today.

leads: >-
  Sure. | Okay. | I can help with that. | There are {count} options. | I found {count} matches. | I have {count} of those. |
  There are many to choose from.
lists: I have {v} and {w}. Which would you prefer? | Would you like {v} or {w}? | There is {v}, and also {w}. Any preference?
offers: >-
  How about {v}? It is {thing}. | I recommend {v}. | {v} is {thing}. Would you like to book it? | I have {v}, {thing}. Will that do? |
  There is {thing} called {v}. | I suggest {v}, {thing}. Are you interested? | {v} would be a good choice.
details: at {count} {place} Street | that costs ${count} | rated {count} out of 30 | on {place} Road
hours: at {time} | starting at {time} | at {time} at {place} Hall
answers: The address is {count} {place} Street. | {count} {place} Avenue. | The phone number is {code}. | It costs ${count}. | It is on {place} Road.
proposals: Would {v} work? | How about {v}? | I can do {v}. Is that all right? | Is it {v}?
reports: I found {thing}. | It is {thing}. | That is {thing}. Shall I book it? | There is {thing}. Would you like to know more? | The first one is {thing}. | We have {thing}.
failures: Sorry, nothing matches that. | I'm sorry, that is not available. Would you like to try something else? | That didn't work.
lacks: I can't find {thing}. Would you like to try another? | Sorry, I don't have {thing}.
closings: >-
  Anything else? | Is there anything else I can help with? | Your booking is made. The reference is {code}. |
  The phone number is {code}. Do you need anything else? | Done. Can I help with anything more?

# Talk about other things must leave the state alone. A topic is left out when the domain uses its words.
elsewhere:
  - things: hotel | hotel | guesthouse | place to stay | room | lodging
    phrases: for {few} nights | with {few} stars | with free wifi | with parking | starting {day} for {few} nights
    asks: How many nights will you stay? | When will you check in? | Do you need parking?
  - things: restaurant | restaurant | place to eat | table | place to dine | dining spot
    phrases: that serves Italian food | serving seafood | for dinner at {time} | for {few} people on {day}
    asks: What kind of food would you like? | When would you like to dine? | How many will be eating?
  - things: train | train | train ticket
    phrases: &travel >-
      from {place} | to {place} | from {place} to {place} | leaving after {time} | arriving by {time} | departing on {day} |
      to {place} on {day} | that leaves at {time}
    asks: Where are you departing from? | What day will you travel? | When do you want to leave? | How many tickets?
  - things: taxi | taxi | cab | ride
    phrases: >-
      from {place} | to {place} | to leave at {time} | to arrive by {time} | to pick me up at {time} |
      from the {own} | to the {own} by {time} | to leave the {own} at {time}
    asks: Where should the car pick you up? | When would you like to leave? | When do you need to arrive?
  - things: attraction | place to go | place to visit | museum | park | theatre | college | gallery | entertainment venue
    phrases: to visit | to see in town | with free entry | for some entertainment
    asks: What sort of sights do you like? | Would you like the entrance fee?
  - things: flight | plane ticket
    phrases: *travel
    asks: Which airport will you fly from? | What day will you travel?
  - things: bus | bus ticket
    phrases: *travel
    asks: Where are you leaving from? | What day will you travel? | How many tickets?
  - things: haircut | hair salon
    phrases: &visit on {day} | at {time} | on {day} at {time}
    asks: When would you like to come in?
  - things: concert | concert ticket | game | event
    phrases: *visit
    asks: How many seats would you like?
  - things: movie | film
    phrases: *visit
    asks: Which one would you like to see?
  - things: weather | weather forecast | forecast
    phrases: for {date} | on {date} | in {place} on {date}
    asks: For which day?
# The same for any other domain of the adapter.
sibling:
  phrases: *visit
  asks: When would you like it?
