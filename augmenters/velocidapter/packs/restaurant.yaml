# Model-written. Restaurant names and addresses are invented.
format: 1
domain: restaurant
length: [2, 8]

slots:
  food:
    type: open
    description: kind of food
    questions:
      - What type of food does the user want?
      - Which cuisine is the user looking for?
      - What kind of food would the user like to eat?
      - What food should the restaurant serve?
    values:
      - "{Italian|Chinese|Indian|French|Thai|Japanese|Korean|Mexican|Spanish|Greek|Turkish|Lebanese|Vietnamese|British|European|Mediterranean|Moroccan|Ethiopian|Peruvian|Brazilian|Polish|Caribbean|Persian|Nepalese|Filipino|Georgian}"
      - "{seafood|vegan|barbecue|tapas|sushi|pub|Middle Eastern|South American|West African|modern Nordic|Pacific fusion|Sri Lankan}"
  area:
    type: categorical
    description: part of town
    questions:
      - In which area does the user want to eat?
      - Which part of town does the user prefer?
      - Where in town should the restaurant be?
      - What area is the user willing to dine in?
    values: [north, south, east, west, centre]
  pricerange:
    type: categorical
    description: price range
    questions:
      - What price range does the user want?
      - How expensive should the restaurant be?
      - Which price range is the restaurant in?
      - What price level does the user prefer?
    values: [cheap, moderate, expensive]
  name:
    type: open
    description: name of the restaurant
    questions:
      - What is the name of the restaurant?
      - Which restaurant does the user choose?
      - At which restaurant will the user eat?
      - What is the restaurant that the user wants called?
    values:
      - "{Amber|Crooked|Velvet|Hungry|Painted|Jade|Brass|Wandering|Imperial|Little} {Heron|Lantern|Spoon|Otter|Fig|Pavilion|Bamboo|Olive}{|| Restaurant}"
      - "{Casa|Trattoria|Cafe|Chez|La|Taverna|Bistro|Restaurant} {Lorenzo|Mirabel|Zuzu|Paloma|Nikos|Odile|Bruna}"
      - "{Marwick|Dunholt|Tolland|Harlowe|Saigon Moon|Bengal|Kyoto|Oaxaca} {Kitchen|Grill|Brasserie|Steak House|Noodle Bar|Tandoori|Bar and Restaurant|Dining Room}"
      - "{Pasta Barn|Noodle Yard|Burger Works|Taco Stop|Dosa Corner} {Mill Lane|Town Square|Riverside Parade|West Quay}"
      - "{Zanzi|Okoro's|Bellavita|Kumo|Tamarind|Halcyon|Fennimore|Pho Sen|Maple and Rye|Lotus Wok|Raj Darbar|Spice Route|El Faro|Table 21|Brindles|Vesper|Saltbox|Mezzaluna|Anokhi|Hoi Polloi|Yum Cha|Ottavio|Sorrel|Pimlow's|Dim and Sum|Ember}"
  bookpeople:
    type: number
    description: number of people at the table
    questions:
      - How many people is the table for?
      - For how many people does the user book?
      - How many people are in the party?
      - What is the number of guests in the reservation?
    values: ["{1|2|3|4|5|6|7|8}", "{2|3|4|5|6|7|8}", "{two|four|six}"]
  bookday:
    type: day
    description: day of the booking
    questions:
      - On which day does the user want the table?
      - What day is the booking for?
      - Which day of the week does the user prefer?
      - What day will the user dine?
    values: [Monday, Tuesday, Wednesday, Thursday, Friday, Saturday, Sunday]
  booktime:
    type: time
    description: time of the booking
    questions:
      - At what time does the user want the table?
      - What time is the booking for?
      - When does the user want to sit down to eat?
      - What time will the meal start?
    values: ["{10|11|12|13|14|15|16|17|18|19|20|21}:{00|15|30|45}"]

fillers:
  count: ["{2|3|4|5|6|7|9|12|17|21|33|two|three|five|several|many}"]
  address: ["{4|12|27|35|58|106|191} {Cooper|Larch|Foundry|Abbot|Weir} {Street|Road|Lane}"]
  phone: ["01632 960{1|2|3|4|5|6|7|8|9}{07|18|23|36|41|59|64|72}"]
  postcode: ["{zx|ZX}{1|2|4|5}{3|7|8}{ab|dp|hq|rw}"]
  reference: ["{K7|3X|QP|9D|WZ|B2}{4M|TR|8A|J6|NV}{2LQE|Y05C|H1UD|77SF}"]

rules:
  together: [[bookpeople, bookday, booktime]]
  not_after:
    food: [name, bookday, bookpeople, booktime]
    area: [name, bookday, bookpeople, booktime]
    pricerange: [name, bookday, bookpeople, booktime]

openings:
  - "U: {Hi, |Hello! |}{I'm looking for a place to eat|I need a restaurant|Can you help me find somewhere to dine|I'd like a dinner recommendation}{.| in town.|, please.}"
  - "U: {Hi, |Hello, |}{I'm looking for|I want|I'd like to find|can you find me} {a restaurant that serves|a place serving|somewhere with|some good} [food] food{.|, please.}"
  - "U: {I'm looking for|I need|Are there any options for|Please find me} {a restaurant|a place to eat|somewhere to dine} {in the [area]|in the [area] of town|on the [area] side|in the [area] part of the city}."
  - "U: {Hi, |}{I'm looking for|I want|I need|Help me find} {a [pricerange] restaurant|a restaurant in the [pricerange] price range|somewhere [pricerange] to eat|a [pricerange] place to dine}."
  - "U: {I'm looking for|I want|Is there|Could you suggest} {a [food] restaurant|a place that serves [food] food|[food] food} in the [area]{.| of town.| area.}"
  - "U: {I'm looking for|I'd like|Can you find|I need} {a [pricerange] restaurant|a [pricerange] place to eat|something [pricerange]} in the [area]{.| part of town.|, please.}"
  - "U: {I'm looking for|I'd like|Do you know} a [pricerange] {[food] restaurant|restaurant serving [food] food|place with [food] cuisine}."
  - "U: I {want|am after|need} a {restaurant|place} in the [area]{ that serves|. It should serve| with} [food] food{.|, in the [pricerange] price range.}"
  - "U: {I'm in the mood for|We're craving|I'd love some} [food] food{. It should be in the|, ideally in the} [pricerange] price range."
  - "U: {I'd like|Find me|I am looking for} a [pricerange] [food] {restaurant|place} in the [area]."
  - "U: {Hi, |}{I'm looking for a restaurant called|Can you tell me about|I need some information on|Do you know a place named|I'm trying to find|I've heard good things about} {the |||}[name]{.|, please.}"
  - |
    U: {I'm looking for a particular restaurant. Its name is|What can you tell me about|Where can I find|I want to eat at} {the |||}[name].
    S: {[same:name] is|It is|Yes, that's} a [other:pricerange] [other:food] {restaurant|place} in the [other:area]{.|, at [address].} {Can I help with anything else?|What would you like to know?}
    U: {That sounds like the one.|Great, what's the phone number?|Could I have the postcode?}
  - "U: {I'd like to book|Please reserve|Can I get} a table at {the |||}[name] for [bookpeople] {people |}{at [booktime] on [bookday]|on [bookday] at [booktime]}."
  # Over-explanation
  - "U: We had [other:food] {last night|for lunch}, so {tonight I'd like|now I'm looking for} a [food] restaurant."
  - "U: {I work|My hotel is} in the [other:area], but I want to eat in the [area] {this time|with some friends}."

middles:
  - |
    S: {There are [count] to choose from. |I have [count] options. |Sure. |}{What kind of food would you like?|Do you have a cuisine in mind?|Any particular type of food?}
    U: {I'd like|How about|Let's go with|I'm in the mood for|I would prefer|Something that serves} [food]{ food.|.|, please.}
  - |
    S: {I found [count] places. |There are [count] of those. |Okay. |}{Which part of town?|Do you have an area in mind?|Where would you like to eat?}
    U: {In the|I'd prefer the|Somewhere in the|It should be in the|Let's try the} [area]{.|, please.| of town.}
  - |
    S: {I have [count] matches. |There are [count] restaurants like that. |}{What price range?|Do you have a budget in mind?|How much would you like to spend?}
    U: {Something [pricerange]|I'd like the [pricerange] price range|It should be [pricerange]|Let's go with [pricerange]|A [pricerange] one}{.|, please.}
  - |
    S: {Do you have an area or price range in mind?|Can you narrow it down by price or location?}
    U: {Something [pricerange] in the [area].|In the [area], and [pricerange] if possible.|The [area], please, in the [pricerange] range.}
  - |
    S: {What cuisine and which area?|Tell me more about what you'd like.}
    U: {I'd like [food] food in the [area].|Somewhere in the [area] that does [food].}
  - |
    S: {Is there a cuisine or price range you prefer?|What sort of place are you after?}
    U: {A [pricerange] [food] place.|I want [food] food, and it should be [pricerange].}
  - |
    S: {Which area would you like?|Does the part of town matter?}
    U: {It doesn't matter.|Anywhere is fine.|I don't mind.}[area=dontcare]
  - |
    S: {Do you have a price range?|Any preference on price?}
    U: {No, any price is fine.|I don't care about the price.}[pricerange=dontcare]
  - |
    S: {What type of food?|Do you want a certain cuisine?}
    U: {Any kind, surprise me.|No preference.|I'm not picky.}[food=dontcare]
  # The system names the restaurant.
  - |
    S: {How about|I recommend|You might like|May I suggest|There is} {the |||}[name]{?|.} {It's very popular.|It serves [any:food] food.|It is in the [any:area].|It's in the [any:pricerange] price range.|}
    U: {That sounds good.|Great, what's the address?|Perfect, I'll go there.|Okay. Can I have the phone number?}
  - |
    S: {The |||}[name] {is a [any:pricerange] [any:food] restaurant in the [any:area]|serves [any:food] food in the [any:area]|matches your request|is a nice place in the [any:area] in the [any:pricerange] price range}. {Would you like a table?|Shall I book it?|Does that suit you?}
    U: {Yes please, |Yes, book it |Sounds good. I need a table |Please reserve it }for [bookpeople] {people |}{at [booktime] on [bookday]|on [bookday] at [booktime]}.
  - |
    S: {I have|There are two:|You could try} {[name] and [other:name]|[other:name] or [name]}. {Which would you like?|Do you have a preference?}
    U: {Let's go with|I'll try|Tell me more about|I like the sound of} [name]{.|, please.}
  - |
    S: {I have [count] that fit.|Several places match.} {Would you like a recommendation?|Shall I choose one?}
    U: {Yes, pick one for me.|Whichever you think is best.|Please do, and give me the address.}
    S: {My favourite is|I'd go for|Try} {the |||}[name]{.|, at [address].|. Their number is [phone].}
    U: {That will do nicely.|Sounds great.|Okay, that one then.}
  # Booking
  - |
    S: {Would you like me to book a table?|Shall I make a reservation?|I can book that. What are the details?|Do you need a booking?}
    U: {Yes, |Yes please, |I'd like a table |Book it }{for [bookpeople] people at [booktime] on [bookday]|for [bookpeople] on [bookday] at [booktime]|on [bookday] at [booktime] for [bookpeople] people|at [booktime] on [bookday], for [bookpeople]|for [bookday], [bookpeople] people, [booktime]}{.|. I'll need the reference number.}
  - |
    S: {Their number is [phone].|They are at [address].|The postcode is [postcode].} {Anything else?|Would you like a table?}[needs:name]
    U: {Yes, |}{please book for|I'd like to reserve for|can you get a table for} [bookpeople] {people |}{at [booktime] on [bookday]|on [bookday] at [booktime]}.
  - |
    S: {Shall I reserve a table?|Would you like a reservation?}[needs:name]
    U: {Yes, for [bookday].|Yes, on [bookday] please.|Please, this [bookday].}
  - |
    S: {How many people will be dining?|For how many?|How large is your party?}[needs:name]
    U: {There will be [bookpeople] of us.|[bookpeople] people.|A table for [bookpeople], please.|[bookpeople].}
  - |
    S: {What time would you like?|And at what time?}[needs:bookday]
    U: {At |Around |Let's say ||}[booktime]{.|, please.}
  - |
    S: {What day and time?|When would you like to come?}[needs:bookpeople]
    U: {[bookday] at [booktime].|At [booktime] on [bookday], please.}
  - |
    S: {What time, and for how many?|I need a time and the number of guests.}[needs:bookday]
    U: {[booktime] for [bookpeople] people.|We are [bookpeople], and we'd like [booktime].}
  # Zero anaphora
  - |
    S: {What would you like to eat?|Which cuisine?}
    U: [food]{.|, please.| sounds good.}
  - |
    S: {Would you prefer the [other:area] or the [area]?|I have some in the [area] and some in the [other:area].}
    U: The [area]{.|, please.| is better.}
  - |
    S: {There are [other:pricerange] and [pricerange] options.|Would you like [pricerange] or [other:pricerange]?}
    U: {The [pricerange] one.|I'll take [pricerange].}
  - |
    S: I have {[other:food], [food] and [other2:food]|[food], [other:food] or [other2:food]|[other:food], [other2:food] and [food]} {restaurants|places}. Which do you prefer?
    U: {The [food] one.|Let's try [food].|[food], I think.}
  # Mind changes
  - |
    S: {I'm sorry, there are no [same:food] restaurants that match.|Nothing serves [same:food] food there.|I couldn't find any [same:food] places.} {Would you like something else?|Another cuisine, perhaps?|}
    U: {How about|What about|Then let's try|Okay, I'll have|Is there any} [new:food] {food|instead|food instead}{?|.}
  - |
    S: {Unfortunately I have no matches.|Sorry, nothing fits that request.} {Shall I try another area or type of food?|}
    U: {How about|Try|In that case I'd like} [new:food] {food|cuisine}{.| in the same price range.| then.}
  - |
    S: {There's nothing like that in the [same:area].|I found no match in that area.} Would another part of town do?
    U: {Try the|Okay, what about the|Yes, look in the} [new:area]{.| then.}
  - |
    S: {I have nothing [same:pricerange] that fits.|None are in that price range.}
    U: {Then make it|Okay, let's try|How about something} [new:pricerange].
  - |
    S: {I'm sorry, they are full at [same:booktime].|The booking was unsuccessful.|There's no table at that time.} {Would another time work?|Can I try a different day or time?}[needs:bookpeople][needs:bookday]
    U: {How about|Try|Can you check|Let's do} [new:booktime]{?| instead.| on the same day.}
  - |
    S: {They are fully booked on [same:bookday].|That day isn't available.} Another day?[needs:bookpeople][needs:booktime]
    U: {Let's try|What about|Make it} [new:bookday]{.|, same time.}
  - |
    S: So that's a table for [same:bookpeople] on [same:bookday]?[needs:booktime]
    U: {Sorry, we'll be|Actually, make it|Oh wait, there are now} [new:bookpeople]{.| people.}
  - |
    S: {I'm afraid [same:name] has no tables.|They can't take that booking.} {Shall I try|I could book} [new:name] instead?[needs:booktime]
    U: {Yes, please do.|Sure, try that one.}
  - |
    S: {How about|I can offer} [other:name]?
    U: {I've been there already. Anything else?|No, I didn't like it. Is there another?}
    S: {There is also|Then try} [name]{.|, which is just as good.}
    U: {That one sounds better.|Yes, let's do that.}
  # Over-explanation
  - |
    S: {What kind of food are you after?|Any cuisine in particular?}
    U: {My partner can't stand|I'm tired of} [other:food], so {let's have|I'd like} [food].
  - |
    S: Which part of town suits you?
    U: {The [other:area] is too far for me. The [area] would be best.|The [area], since I can't get to the [other:area].}
  - |
    S: {Which day would you like?|What day should I book?}[needs:name]
    U: {I'm working on [other:bookday], so [bookday].|[bookday], because we leave on [other:bookday].}
  # Cross-utterance reasoning
  - |
    S: What day are you coming?[needs:bookpeople]
    U: {On my birthday.|The day my parents arrive.}
    S: {And which day is that?|Lovely. When is that?}
    U: {That's|Oh, it's} [bookday].
  - |
    S: {Would the [area] suit you?|Most of them are in the [area]. Is that okay?}
    U: {Yes, that's fine.|That works for me.}
  # Topic drift
  - |
    S: {Let me check that for you.|One moment, please.}
    U: {Thanks. I had great [other:food] food on holiday, by the way.|Is it easy to park in the [other:area]? I have an errand there on [other:bookday].}
    S: {I see. Shall we carry on with your search?|I only know about restaurants, I'm afraid.}
    U: {Yes, sorry. Go on.|Right, back to dinner.}

closings:
  - |
    S: {Your table is booked.|The booking went through.|All set! They will hold the table for 10 minutes.} {The reference number is|Reference:} [reference].{ Anything else?|}[needs:booktime]
    U: {No, that's all. Thank you!|Great, thanks. Goodbye.|That's everything I need.}
    S: {Enjoy your meal!|You're welcome. Goodbye.|Have a lovely day.}
  - |
    S: {I've booked|You have} a table for [same:bookpeople] on [same:bookday] at [same:booktime]. Your reference is [reference].
    U: {Thanks so much.|Perfect, that will be all.}
    S: {My pleasure.|Thank you for calling. Goodbye!}
  - |
    S: {You're booked at|I got you a table at|I reserved} {the |||}[name]{.| in the [any:area].} The reference number is [reference].[needs:booktime]
    U: {Wonderful, thank you.|That's all, thanks. Bye.}
    S: {Enjoy!|Goodbye.}
  - |
    S: {[same:name] is at|The address is|You'll find them at} [address]{.|, postcode [postcode].| and the phone number is [phone].}[needs:name][unless:booktime]
    U: {Thank you, goodbye.|Thanks, I don't need a booking.|That's all I needed.}
    S: {Goodbye.|Glad to help. Enjoy!}
  - |
    S: {The |||}[name] {is a good match|serves [any:food] food|is a [any:pricerange] restaurant in the [any:area]}.[unless:booktime]
    U: {What's the address and phone number?|Can I have their postcode and address?}
    S: {It's at|They are at} [address], [postcode]. {The number is [phone].|}
    U: {Thank you. Goodbye.|Great, that's all.}
    S: {You're welcome.|Have a nice meal.}
