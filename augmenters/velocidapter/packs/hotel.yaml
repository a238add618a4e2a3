# Model-written. Hotel names and addresses are invented.
format: 1
domain: hotel
length: [3, 9]

slots:
  area:
    type: categorical
    description: part of town
    questions:
      - In which area does the user want to stay?
      - Which part of town does the user prefer?
      - Where in town should the hotel be?
      - What area is the user willing to stay in?
    values: [north, south, east, west, centre]
  pricerange:
    type: categorical
    description: price range
    questions:
      - What price range does the user want?
      - How expensive should the hotel be?
      - Which price range is the hotel in?
      - What price level does the user prefer?
    values: [cheap, moderate, expensive]
  type:
    type: categorical
    description: type of lodging
    questions:
      - What type of lodging does the user want?
      - What kind of hotel is the user looking for?
      - Which type of hotel is booked?
    values: [hotel, guesthouse]
  stars:
    type: number
    description: star rating
    questions:
      - How many stars should the hotel have?
      - What star rating does the user want?
      - What is the hotel's number of stars?
    values: ["{0|1|2|3|4|5}", "{2|3|4}", "{three|four}"]
  parking:
    type: categorical
    description: whether the hotel has free parking
    questions: ["Does the user need parking?"]
    values: ["yes", "no"]
  internet:
    type: categorical
    description: whether the hotel has free internet
    questions: ["Does the user need internet?"]
    values: ["yes", "no"]
  name:
    type: open
    description: name of the hotel
    questions:
      - What is the name of the hotel?
      - Which hotel does the user choose?
      - At which hotel will the user stay?
      - What is the hotel that the user wants called?
    values:
      - "{Ashby|Merrow|Tolland|Wexcombe|Harlowe|Fenwick|Larkfield|Rosedale|Pellam Cross|Marwick|Elder Tree|Kestle} {Hotel|Guest House|Lodge|House|Inn|Bed and Breakfast|House Hotel|B and B|Arms Hotel}"
      - "{Halcyon|Fennimore|Brindles|Sleepwell|Dunholt|Windrush|Oakhaven|Stay Easy by Marwick|Inn on the Green|Rest and Roam|Bellmont Plaza|Number Nine|Tansy Court|Corrigan's|Lowenna|Quayside Suites}"
  bookpeople:
    type: number
    description: number of guests
    questions:
      - How many people is the booking for?
      - For how many guests does the user book?
      - How many people will stay?
      - What is the number of people in the reservation?
    values: &numbers ["{1|2|3|4|5|6|7|8}", "{2|3|4|5|6|7|8}", "{two|three|five}"]
  bookstay:
    type: number
    description: number of nights
    questions:
      - How many nights will the user stay?
      - How long is the stay?
      - For how many days does the user book?
      - What is the length of the reservation?
    values: *numbers
  bookday:
    type: day
    description: day of arrival
    questions:
      - On which day does the stay begin?
      - What day is the booking for?
      - Which day of the week does the user prefer?
      - What day will the user check in?
    values: [Monday, Tuesday, Wednesday, Thursday, Friday, Saturday, Sunday]

fillers:
  count: ["{2|3|4|5|6|7|9|12|17|21|33|two|three|five|several|many}"]
  address: ["{4|12|27|35|58|106|191} {Cooper|Larch|Foundry|Abbot|Weir} {Street|Road|Lane}"]
  phone: ["01632 960{1|2|3|4|5|6|7|8|9}{07|18|23|36|41|59|64|72}"]
  postcode: ["{zx|ZX}{1|2|4|5}{3|7|8}{ab|dp|hq|rw}"]
  reference: ["{K7|3X|QP|9D|WZ|B2}{4M|TR|8A|J6|NV}{2LQE|Y05C|H1UD|77SF}"]

rules:
  together: [[bookpeople, bookstay, bookday]]
  not_after:
    area: &chosen [name, bookpeople, bookstay, bookday]
    pricerange: *chosen
    type: *chosen
    stars: *chosen
    parking: *chosen
    internet: *chosen

openings:
  - "U: {Hi, |Hello! |}{I'm looking for a place to stay|I need somewhere to sleep|Can you help me find accommodation|I need a room}{.| in town.|, please.}"
  - "U: {Hi, |}{I'm looking for|I need|Can you find me} {a place to stay|somewhere to stay|lodging} {in the [area]|on the [area] side|in the [area] part of town}."
  - "U: {Hi, |}{I'm looking for|I need|I'd like} {a [pricerange] place to stay|a place to stay in the [pricerange] price range|somewhere [pricerange] to stay}{.| in the [area].}"
  - "U: {Hello, |}{I'm looking for|I want|Please find me} a [type] {in the [area]|in the [pricerange] price range|with [stars] stars|to stay at}."
  - "U: {I'm looking for|I need|Is there} a {[pricerange] [type]|[stars] star [type]|[pricerange] [stars] star [type]}{.| in the [area].}"
  - "U: {I need|I'm after|Help me find} a place to stay {with [stars] stars|that has a [stars] star rating|with a star rating of [stars]}{.| in the [area].| and a [pricerange] price.}"
  - "U: {I need|I'm looking for} a {place to stay|[type]|[pricerange] [type]|[stars] star place} {with|that includes} free {parking[parking=yes]|wifi[internet=yes]|wifi and parking[internet=yes][parking=yes]}."
  - "U: I'm looking for a place to stay. {It should be in the [area]|It should be in the [pricerange] price range|It should have [stars] stars|It should be a [type]} and {include|have} free {parking[parking=yes]|internet[internet=yes]}."
  - "U: {Hi, |}{I'm looking for a hotel called|Can you tell me about|I need some information on|Do you know a place named|I'm trying to find|A friend recommended} {the ||}[name]{.|, please.}"
  - |
    U: {I'm looking for a particular hotel. Its name is|What can you tell me about|I want to stay at} {the ||}[name].
    S: {[same:name] is|It is|Yes, that's} a {[other:pricerange]|[other:stars] star} [other:type] in the [other:area]{.|, at [address].} {Can I help with anything else?|What would you like to know?}
    U: {That sounds like the one.|Great, what's the phone number?|Do they serve breakfast?}
  - "U: {I'd like to book|Please reserve} {the ||}[name] for [bookpeople] people {for|and} [bookstay] nights {from|starting} [bookday]."
  # Over-explanation
  - "U: {Last time I stayed|My conference is} in the [other:area], but I'd like a {room|[type]} in the [area]."
  - "U: I can't do [other:pricerange] again after my last trip. Find me a [pricerange] place to stay."

middles:
  - |
    S: {There are [count] to choose from. |I have [count] options. |Sure. |}{Which part of town?|Do you have an area in mind?|Where would you like to stay?}
    U: {In the|I'd prefer the|Somewhere in the|It should be in the|Let's try the} [area]{.|, please.| of town.}
  - |
    S: {I have [count] matches. |There are [count] places like that. |}{What price range?|Do you have a budget in mind?|How much would you like to spend?}
    U: {Something [pricerange]|I'd like the [pricerange] price range|It should be [pricerange]|A [pricerange] one}{.|, please.}
  - |
    S: {Would you like a hotel or a guesthouse?|What type of place would you like?|I have [count] guesthouses and some hotels. Any preference?}
    U: {I'd prefer a|A|It should be a|Let's go with a} [type]{.|, please.| with free parking.[parking=yes]}
  - |
    S: {I found [count]. |}{Is there a star rating you prefer?|How many stars?|Any other requirements?}
    U: {I'd like [stars] stars|It should have a rating of [stars] stars|A [stars] star place|It needs a star rating of [stars]}{.|, please.| and free wifi.[internet=yes]}
  - |
    S: {Do you have an area or price range in mind?|Can you narrow it down by price or location?}
    U: {Something [pricerange] in the [area].|In the [area], and [pricerange] if possible.}
  - |
    S: {Tell me more about what you'd like.|There are [count] options. Anything else you need?}
    U: {A [stars] star [type], please.|I want a [type] with [stars] stars.|It should be [pricerange] and have [stars] stars.|A [pricerange] [type] would be ideal.|A [type] in the [area].}
  - |
    S: {Which area would you like?|Does the part of town matter?}
    U: {It doesn't matter|Anywhere is fine|I don't mind}[area=dontcare]{.|, but it should have [stars] stars.|, but I'd like a [type].|, as long as it's [pricerange].}
  - |
    S: {Do you have a price range?|Any preference on price?}
    U: {Any price is fine|I don't care about the price}[pricerange=dontcare]{.|, but I want [stars] stars.|. It has to be in the [area], though.}
  - |
    S: {Do you need parking?|Will you be bringing a car?}
    U: {Yes, I need free parking.[parking=yes]|Yes.[parking=yes]|Parking doesn't matter.[parking=dontcare]}
  - |
    S: {Do you need internet?|Is wifi important to you?}
    U: {Yes, free wifi please.[internet=yes]|It is, yes.[internet=yes]|I don't care either way.[internet=dontcare]}
  # The system names the hotel.
  - |
    S: {How about|I recommend|You might like|May I suggest|There is} {the ||}[name]{?|.} {It has [any:stars] stars.|It is a [any:type] in the [any:area].|It's in the [any:pricerange] price range.|}
    U: {That sounds good.|Great, what's the address?|Perfect, I'll stay there.|Okay. Can I have the phone number?}
  - |
    S: {The ||}[name] {is a [any:pricerange] [any:type] in the [any:area]|is a [any:stars] star [any:type]|matches your request}. {Would you like a room?|Shall I book it?}
    U: {Yes please, |Yes, book it |Please reserve it }for {[bookpeople] people and [bookstay] nights|[bookstay] nights for [bookpeople] people} {starting|from|starting on} [bookday].
  - |
    S: {I have|There are two:|You could try} {[name] and [other:name]|[other:name] or [name]}. {Which would you like?|Do you have a preference?}
    U: {Let's go with|I'll try|Tell me more about|I like the sound of} {the ||}[name]{.|, please.}
  - |
    S: {I have [count] that fit.|Several places match.} {Would you like a recommendation?|Shall I choose one?}
    U: {Yes, pick one for me.|Whichever you think is best.}
    S: {My favourite is|I'd go for|Try} {the ||}[name]{.|, at [address].}
    U: {That will do nicely.|Sounds great.|Okay, that one then.}
  # Booking
  - |
    S: {Would you like me to book a room?|Shall I make a reservation?|I can book that. What are the details?}
    U: {Yes, |Yes please, |I'd like it |Book it }{for [bookpeople] people and [bookstay] nights starting from [bookday]|for [bookstay] nights from [bookday] for [bookpeople] people|on [bookday] for [bookpeople] people, [bookstay] nights|for [bookpeople] guests, arriving [bookday] and staying [bookstay] days|starting [bookday], [bookstay] nights, [bookpeople] people|for [bookpeople] on [bookday] for [bookstay] nights}{.|. I'll need the reference number.}
  - |
    S: {Their number is [phone].|They are at [address].|The postcode is [postcode].} {Anything else?|Would you like a room?}[needs:name]
    U: {Yes. |}{There are [bookpeople] of us and we'll stay [bookstay] nights|Please book [bookstay] nights for [bookpeople] people}{ from|, checking in on| beginning} [bookday].
  - |
    S: {Shall I reserve a room?|Would you like a reservation?}[needs:name]
    U: {Yes, from [bookday].|Yes, we arrive on [bookday].|Please, for [bookpeople] people.|Yes, for [bookstay] nights.}
  - |
    S: {What day do you arrive, and for how long?|When, and for how many nights?}[needs:bookpeople]
    U: {[bookday], for [bookstay] nights.|[bookstay] nights starting [bookday].}
  - |
    S: {How many people and how many nights?|For how many guests, and how long?}[needs:bookday]
    U: {[bookpeople] people, [bookstay] nights.|[bookstay] nights, and there are [bookpeople] of us.}
  # Zero anaphora
  - |
    S: {How many people will be staying?|For how many guests?|How large is your party?}[needs:name]
    U: {There will be [bookpeople] of us.|[bookpeople] people.|Just [bookpeople].|[bookpeople], please.}
  - |
    S: {How many nights?|How long will you stay?|For how many days?}[needs:bookday]
    U: {[bookstay] nights.|We'll stay for [bookstay].|[bookstay], please.}
  - |
    S: {What day will you check in?|Starting on which day?}[needs:bookstay]
    U: {On |This ||}[bookday]{.|, please.}
  - |
    S: {Would you prefer the [other:area] or the [area]?|I have some in the [area] and some in the [other:area].}
    U: The [area]{.|, please.| is better.}
  - |
    S: {There are [other:pricerange] and [pricerange] options.|Would you like [pricerange] or [other:pricerange]?}
    U: {The [pricerange] one.|I'll take [pricerange].}
  # Mind changes
  - |
    S: {There's nothing like that in the [same:area].|I found no match in that area.} Would another part of town do?
    U: {Try the|Okay, what about the|Yes, look in the} [new:area]{.| then.}
  - |
    S: {I have nothing [same:pricerange] that fits.|Sorry, I have no matches.} {Shall I try something else?|}
    U: {Then make it [new:pricerange].|Okay, try the [new:pricerange] price range.|How about a [new:pricerange] one?}
  - |
    S: {None of them have [same:stars] stars.|I'm sorry, nothing meets those criteria.}
    U: {How about|Then try|I could accept} [new:stars] stars{.| instead.}
  - |
    S: {I can't find a [same:type] like that.|Unfortunately there's no match.}
    U: {Is there a|What about a|Then I'll take a} [new:type]{?| instead?}
  - |
    S: {I'm sorry, they can't do [same:bookstay] nights.|The booking was unsuccessful.|They have no rooms for those dates.} {Would a different length of stay work?|Can I try another day or number of nights?}[needs:bookpeople][needs:bookday]
    U: {How about|Try|Can you check for|Let's do} [new:bookstay] {nights|nights instead|night}{?|.}
  - |
    S: {They are fully booked on [same:bookday].|That day isn't available.} Another day?[needs:bookpeople][needs:bookstay]
    U: {Let's try|What about|Make it} [new:bookday]{.| instead.}
  - |
    S: So that's [same:bookpeople] people from [same:bookday]?[needs:bookstay]
    U: {Sorry, we'll be|Actually, make it} [new:bookpeople]{.| people.}
  - |
    S: {I'm afraid [same:name] is full.|They can't take that booking.} {Shall I try|I could book} {the ||}[new:name] instead?[needs:bookstay]
    U: {Yes, please do.|Sure, try that one.}
  - |
    S: {How about|I can offer} [other:name]?
    U: {I've stayed there before. Anything else?|No, the reviews are poor. Is there another?}
    S: {There is also|Then try} {the ||}[name].
    U: {That one sounds better.|Yes, let's do that.}
  # Over-explanation
  - |
    S: Which part of town suits you?
    U: {The [other:area] is too noisy for me. The [area] would be best.|The [area], since I can't get to the [other:area].}
  - |
    S: How many guests should I book for?[needs:name]
    U: We were going to be [other:bookpeople], but plans changed and we are [bookpeople].
  - |
    S: Any preference on the rating?
    U: My last place had [other:stars] stars. This time I want [stars].
  # Cross-utterance reasoning
  - |
    S: When do you arrive?[needs:bookpeople]
    U: {The day before the wedding.|When my course begins.}
    S: {And which day is that?|When would that be?}
    U: {That's|Oh, it's} [bookday].
  - |
    S: {Would the [area] suit you?|All of them have [stars] stars. Is that what you want?|Would a [type] be all right?}
    U: {Yes, that's just what I want.|That works for me.}
  # Topic drift
  - |
    S: {Let me check that for you.|One moment, please.}
    U: {Thanks. Will it rain on [other:bookday]? I'm out walking then.|Is there much to see in the [other:area]? My [other:bookpeople] cousins live there.}
    S: {I couldn't say. Shall we carry on with your search?|I only know about lodging, I'm afraid.}
    U: {Yes, sorry. Go on.|Right, back to the room.}

closings:
  - |
    S: {Your room is booked.|The booking went through.|All set!} {The reference number is|Reference:} [reference].{ Anything else?|}[needs:bookday]
    U: {No, that's all. Thank you!|Great, thanks. Goodbye.|That's everything I need.}
    S: {Enjoy your stay!|You're welcome. Goodbye.|Have a lovely day.}
  - |
    S: I've booked [same:bookstay] nights for [same:bookpeople] from [same:bookday]. Your reference is [reference].
    U: {Thanks so much.|Perfect, that will be all.}
    S: {My pleasure.|Thank you for calling. Goodbye!}
  - |
    S: {You're booked at|I got you a room at|I reserved} {the ||}[name]{.| in the [any:area].} The reference number is [reference].[needs:bookday]
    U: {Wonderful, thank you.|That's all, thanks. Bye.}
    S: {Enjoy!|Goodbye.}
  - |
    S: {[same:name] is at|The address is|You'll find them at} [address]{.|, postcode [postcode].| and the phone number is [phone].}[needs:name][unless:bookday]
    U: {Thank you, goodbye.|Thanks, I'll book later.|That's all I needed.}
    S: {Goodbye.|Glad to help.}
  - |
    S: {The ||}[name] {is a good match|has [any:stars] stars|is a [any:pricerange] [any:type] in the [any:area]}.[unless:bookday]
    U: {What's the address and phone number?|Can I have their postcode and address?}
    S: {It's at|They are at} [address], [postcode]. {The number is [phone].|}
    U: {Thank you. Goodbye.|Great, that's all.}
    S: {You're welcome.|Have a nice stay.}
