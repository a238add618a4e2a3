# Model-written. Place names are invented.
format: 1
domain: taxi
length: [2, 6]

slots:
  departure:
    type: open
    description: place where the taxi picks the user up
    differs_from: [destination]
    questions:
      - Where does the user want to be picked up?
      - From where is the user leaving?
      - Where does the taxi ride start?
      - What is the departure point of the taxi?
      - Where is the user departing from?
      - From which place does the user want to start the ride?
    values: &places
      - "{Ashby|Merrow|Tolland|Wexcombe|Harlowe|Saint Osric's|Lady Maud|Pellam Cross|Thorne and Bray|Old Fenwick} {College|Hall|Museum|Gallery|Church|Theatre|Park|Gardens|Hotel|Guest House|Lodge}"
      - "{Amber|Crooked|Velvet|Hungry|Painted|Lazy|Brass|Wandering} {Heron|Lantern|Spoon|Otter|Barrel|Fig}{| Restaurant| Bar and Grill}"
      - "{Marwick|Dunholt|Elderby|Stowbridge|North Calder|Upper Tansy|Kestle Green} {train station|airport|leisure centre|arts cinema|swimming pool|bed and breakfast|nature reserve|concert hall}"
      - "{Museum of|Centre for|Institute of|Gallery of} {Maritime History|Glass and Ceramics|Modern Print|Clocks|Natural Wonders|Rail Transport}"
      - "{Casa|Trattoria|Cafe|Chez|Club|Taverna} {Lorenzo|Mirabel|Zuzu|Paloma|Nikos|Odile|Bruna}"
      - "{Pasta Barn|Noodle Yard|Burger Works|Taco Stop|Dosa Corner} {Mill Lane|Town Square|Riverside Parade|West Quay|High Street}"
      - "{Zanzi|Okoro's|Bellavita|Kumo|Tamarind|Halcyon|Fennimore|Pho Sen|Maple and Rye|Lotus Wok|Jade Pavilion|Raj Darbar|Spice Route|El Faro|Little Hanoi|Q Lounge|Room 21|Inn on the Green|Stay Easy by Marwick|Sleepwell|Brindles|Vesper|Whitlock's Fine Art|Tumble Town|Bounce Zone|Riverboat Rosalind|Tolland Boat Hire}"
  destination:
    type: open
    description: place where the taxi takes the user
    questions:
      - Where does the user want to go?
      - What is the destination of the taxi?
      - Where should the taxi take the user?
      - To where does the user want a ride?
      - Where does the taxi ride end?
      - Which place is the user going to?
    values: *places
  leaveat:
    type: time
    description: time when the taxi should leave
    before: [arriveby]
    questions:
      - When does the user want to leave?
      - What time should the taxi pick the user up?
      - When does the ride start?
      - At what time is the user departing?
      - What time would the user like to set off?
    values: &times
      - "{01|02|03|04|05|06|07|08|09|10|11|12|13|14|15|16|17|18|19|20|21|22|23}:{00|15|30|45}"
      - "{1|2|3|4|5|6|7|8|9}:{00|15|30|45}"
  arriveby:
    type: time
    description: time by which the taxi should arrive
    questions:
      - When does the user want to arrive?
      - By what time must the user reach the destination?
      - When does the user expect to get there?
      - What is the arrival time of the taxi?
      - By when should the ride be over?
    values: *times

fillers:
  car: ["{black|white|red|blue|green|silver|grey} {Toyota|Volvo|Kia|Honda|Fiat|Renault|Mazda|estate car}"]
  phone: ["07700900{1|2|3|4|5|6|7|8|9}{07|18|23|36|41|59|64|72|85|90}"]
  minutes: ["5", "10", "15", "20", "25"]

rules:
  required: [departure, destination]
  exclusive: [[leaveat, arriveby]]

openings:
  - "U: {Hi, |Hello! |Good evening. |}{I need a taxi|I'd like to book a cab|Could you get me a taxi|I'm looking for a ride}{, please.|.| today.}"
  - "U: {Hi, |Hello, |}{I need|I want|I'd like to book|please book me|can you arrange} a {taxi|cab} {to|going to|to take me to|to go to|that goes to} {the |||}[destination]{.|, please.|}"
  - "U: {Hi, |Hello, |}{I need|I want|I'd like to book|please send|can I get} a {taxi|cab} {from|leaving from|departing from|to pick me up at|to come to} {the |||}[departure]{.|, please.|}"
  - "U: {I need|I want|Please book|Could I have} a {taxi|car} {from|to get me from|that will take me from} {the |||}[departure] {to|and go to|over to} {the |||}[destination]{.|, please.}"
  - "U: {I need|I want|Please book|Could I have} a {taxi|ride} to {the |||}[destination] {from|leaving from|, departing} {the |||}[departure]."
  - "U: {I need|I'd like|Book me|Can you find me} a taxi {at|for|after|leaving after|to leave at|that leaves sometime after|to pick me up at|to come by at} [leaveat]{.|, please.| today.}"
  - "U: {I need|I'd like|Book me|Can you find me} a taxi {arriving by|that arrives by|to arrive by|that gets me there before|to get me to my appointment by} [arriveby]{.|, please.}"
  - "U: {I need|I'd like|Please book} a taxi {to|to go to} {the |||}[destination]{. I want to leave after|, leaving at| after|. Pick me up at|. I can't leave until} [leaveat]."
  - "U: {I need|I'd like|Please book} a taxi {to|to arrive at|to get me to} {the |||}[destination]{ by|. I have to be there by|, arriving no later than| before} [arriveby]."
  - "U: {I need|I'd like|Please book} a taxi {from|to collect me from|departing} {the |||}[departure]{ at| after|, and it should leave after|. I'll be ready at} [leaveat]."
  - "U: {I need|I'd like|Please book} a taxi {from|to pick me up at|leaving} {the |||}[departure]{ and I must arrive by|. It should arrive by|, getting to where I'm going by} [arriveby]."
  - "U: {I want to leave|I need to depart from|I'm leaving} {the |||}[departure] {at|after|by} [leaveat] {and go to|for|and head to} {the |||}[destination]. {Can you book a taxi?|I need a cab.}"
  - "U: {I have to be at|I need to get to|I'm due at} {the |||}[destination] by [arriveby]. {Can a taxi pick me up at|I need a cab from|I'm at} {the |||}[departure]{.|?}"
  - "U: {After|At|Around} [leaveat] I {need|will need} a taxi from {the |||}[departure] to {the |||}[destination]."
  - "U: {I need|Please get me} a taxi from {the |||}[departure] to {the |||}[destination]{, arriving by| by|. I should get there by} [arriveby]."
  - "U: {I'm at|I am staying at|We're just finishing up at|I'm stuck at} {the |||}[departure] {and need a taxi|and could use a ride|with no way home}. {Can you help?|}"
  - "U: {I'd like to visit|I have a booking at|My friends are waiting at} {the |||}[destination]{ and need a taxi to get there.|. Can you send a cab?}"
  # Over-explanation
  - "U: I spent the morning at [other:departure], but I'm at [departure] now and I need a taxi."
  - "U: We meant to see [other:destination] but it's closed, so I need a taxi to [destination]."

middles:
  - |
    S: {Sure. |Of course. |I can help with that. |}{Where are you going?|What is your destination?|Where would you like to go?|Where to?|Where should the driver take you?}
    U: {I'm going to|I want to go to|My destination is|Take me to|I need to get to|I'm heading to|I'd like to arrive at|Drop me off at|The taxi should go to} {the |||}[destination]{.|, please.|}
  - |
    S: {Sure. |Of course. |Happy to. |}{Where are you leaving from?|Where should the taxi pick you up?|What is your departure point?|Where will you be coming from?|And from where?}
    U: {I'm leaving from|From|Pick me up at|I'll be at|I am departing from|I'm coming from|The taxi should depart from|I'm currently at|I'll be leaving} {the |||}[departure]{.|, please.|}
  - |
    S: {Where will you be departing from and going to?|I need your pickup point and destination.|Okay, from where to where?}
    U: {From|I'm leaving|Pick me up at|I am going from} {the |||}[departure] {to|and going to|and take me to|and heading for} {the |||}[destination].
  - |
    S: {What are your departure and destination?|Where would you like to be picked up and dropped off?}
    U: {I'm going to|I need to get to|My destination is} {the |||}[destination]{ from|, and I'm leaving from|. I'll be waiting at} {the |||}[departure].
  - |
    S: {When would you like to leave?|What time should the taxi come?|Do you have a departure or arrival time?|What time do you need it?|When do you want to arrive?}
    U: {I want to leave after|I'd like to leave at|I need to be picked up at|It should leave by|I can't go before|I need to depart at} [leaveat]{.|, please.|. I'll need the car type and a contact number.}
  - |
    S: {When do you need to arrive?|What time should you be there?|Do you have a departure or arrival time?|What time do you need it?|When would you like to leave?}
    U: {I need to arrive by|I have to be there by|I want to get there before|Any time, as long as I arrive by|It should get me there by} [arriveby]{.|, please.|. Please tell me the car type and phone number.}
  - |
    S: {Where are you going, and when?|What is your destination and what time would you like to travel?}
    U: {To|I'm going to} {the |||}[destination]{, leaving after| and I want to leave at|. Pick me up at} [leaveat].
  - |
    S: {Where are you going, and when?|What is your destination and what time would you like to arrive?}
    U: {I need to be at|I'm going to|I want to reach} {the |||}[destination] by [arriveby].
  - |
    S: {Where and when should I have you picked up?|I need a departure place and a time.}
    U: {From|I'm leaving|At} {the |||}[departure]{ at| after|, any time after} [leaveat].
  - |
    S: {Where are you leaving from, and is there a time?|I need a departure place and an arrival time.}
    U: {From|I'm leaving from|I'll be at} {the |||}[departure]{ and I need to arrive by|. I must get there by} [arriveby].
  # Zero anaphora: the answer makes sense only with its question.
  - |
    S: {Where are you headed?|What's the destination?|Where will you be going?}
    U: {The |||}[destination]{.|, please.|}
  - |
    S: {Where shall the driver collect you?|What's the departure site?|Where will you leave from?}
    U: {The |||}[departure]{.|, please.|}
  - |
    S: {What time do you want to leave?|When should the car pick you up?|And your departure time?}
    U: {After |At |By ||}[leaveat]{.|, please.| would be good.}
  - |
    S: {What time do you want to arrive?|By when must you be there?|And your arrival time?}
    U: {By |At |Before ||}[arriveby]{.|, please.| at the latest.}
  # Over-explanation
  - |
    S: {When would you like to leave?|What time works for you?}
    U: My {meeting|class|lunch} runs until [other:leaveat] or so, so {have it come at|let's leave at} [leaveat].
  - |
    S: {When do you need to be there?|What time should you arrive?}
    U: They told me [other:arriveby] at first, but now I have to arrive by [arriveby].
  - |
    S: {Where are you going?|And the destination?}
    U: {My sister suggested|I was thinking of} [other:destination], but {we settled on|I'd rather go to} [destination].
  # Cross-utterance reasoning
  - |
    S: {Where should the taxi pick you up?|Where are you now?}
    U: {At my hotel.|Where I'm having dinner.|Right where I am.}
    S: {What is it called?|I'll need the name of the place.}
    U: {Sorry, it's|It is called|Oh, that's} {the ||}[departure].
  - |
    S: {Where would you like to go?|Where are you headed?}
    U: {To meet a friend.|To my next booking.|Across town.}
    S: {Where exactly?|Can you give me the name?}
    U: {It's|That would be} {the ||}[destination].
  - |
    S: {Is this the same trip as last time, to|Are you going to} [destination]?
    U: {Yes, that's right.|Yes, that's the place.}
  - |
    S: {Shall I send the car for|Would a pickup suit you at} [leaveat]?
    U: {Yes, that works.|Perfect.}
  # Mind changes
  - |
    S: {So that's a taxi to|Just to confirm, you are going to} [same:destination]?
    U: {Sorry, no. I meant|Actually, change that to|My mistake, I need to go to} [new:destination].
  - |
    S: {So I'm picking you up at|Just to confirm, you are leaving from} [same:departure]?
    U: {No, sorry, I'll be at|Actually, pick me up from|Oh, I got that wrong. I'm leaving from} [new:departure].
  - |
    S: {I have no cars free at|It's very busy around} [same:leaveat]. Could you leave at another time?
    U: {Okay, make it|Then let's try|I could leave at} [new:leaveat]{.| instead.}
  - |
    S: {You'd like to arrive by|So you need to be there by} [same:arriveby], correct?
    U: {Actually, make that|No, plans changed. I need to arrive by} [new:arriveby].
  - |
    S: {Are you leaving from|Is the pickup at} [same:destination]?
    U: No, that's where I'm going. {I'm leaving from|The pickup is at} [departure].
  - |
    S: {Are you going to|Is your destination} [same:departure]?
    U: No, that's where I am now. {I'm going to|Take me to} [destination].
  # Topic drift
  - |
    S: {Let me see what is available.|One moment while I look.}
    U: {Thanks. Is|By the way, is} [other:destination] {worth a visit? I might go tomorrow.|open on Sundays?}
    S: {I'm afraid I only handle taxis.|I believe so, but do check with them.}
    U: {Never mind, just the taxi then.|Okay. Back to the cab, please.}

closings:
  - |
    S: {Booking completed! |All set. |Done. |}{Your taxi is a|Look out for a|I have booked a} [car]{. The contact number is|, contact number} [phone].{ Anything else?|}
    U: {No, that's all. Thanks!|That is everything, thank you.|Great, thanks. Bye.|Thank you, goodbye.}
    S: {You're welcome. Have a good trip!|Goodbye!|Glad I could help.}
  - |
    S: {Your taxi is booked.|I've arranged that for you.}
    U: {What kind of car is it, and what's the number?|Can I have the car type and contact number?}
    S: {It's a|You'll be in a} [car] and the {driver's number|contact number} is [phone].
    U: {Thanks, that's all I need.|Perfect. Goodbye.}
    S: {Enjoy your ride!|Thank you for calling.}
  - |
    S: A [car] will take you from [same:departure] to [same:destination]. {The number is|You can call} [phone].
    U: {Wonderful, thank you.|Thanks for your help.}
    S: {Have a nice day.|My pleasure. Goodbye.}
  - |
    S: {I have a|Expect a} [car] {coming to|at} [same:departure] at [same:leaveat]. Contact number: [phone]. {Can I help with anything else?|}
    U: {No thanks, I'm all set.|That will be all.}
    S: {Safe travels!|Have a great day.}
  - |
    S: A [car] will get you to [same:destination] by [same:arriveby]. The ride takes about [minutes] minutes. Call [phone] if anything changes.
    U: {Great, that's all for today.|Thank you so much.}
    S: {You're welcome!|Goodbye.}
