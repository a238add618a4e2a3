# Model-written. No stall may be a way of saying yes, no, "either" or "I can't say".
stalls: [
  hm, hmm, hmmm, hmmmmm, "hmm...", um, umm, "ummm...", uh, uhm, er, err, erm, ermm, ehh, ah, ahh, oh, ooh, oof, ugh, argh,
  oops, whoops, yikes, gosh, blimey, jeez, geez, omg, wow, phew, sigh, well, "well...", so, "so...", and, "i...", I, the, "it's",
  "?", "??", "???", "...", "..", ".", "!", "!?", "-", ",", ":)", ":(", ":/", ";)", "/", "*",
  huh, "huh?", "eh?", what, "what?", "wat", "wut", "pardon?", "sorry?", sorry, "come again?", "say again", "say that again?",
  "you what?", "meaning?", "how so?", "how do you mean", "what do you mean?", "wdym", "why?", why, "why's that", "what for?",
  "how come?", "is that needed?", "what's that for", "didn't catch that", "repeat please", "could you repeat that?",
  "I don't follow", "I don't understand", "confused", "that makes no sense", "what was the question?", "such as?", "like what",
  "for example?", "what are the options?", "explain", "can you explain?", "in plain English?", "really?", "seriously?", "me?",
  wait, "wait wait", "wait a sec", "wait a moment", "hold on", "hold up", "hold please", "hang on", "hang on a tick",
  "hang fire", "one moment", "one min", "1 sec", "2 secs", "two ticks", "just a sec", "just a minute", "a moment please",
  sec, moment, "gimme a sec", "give me a minute", "give me five", "bear with me", "bear with", "stand by", brb, afk, "back in a bit",
  "back soon", "be right back", checking, "checking now", looking, "just looking", "still looking", thinking, "thinking...",
  "let me see", "let's see", "lemme check", "let me think", "let me have a look", "let me find out", "I'll just check",
  "I'll go and look", "let me ask my partner", "asking my mum", "getting my diary", "finding my glasses", "let me grab a pen",
  "it's loading", "good question", "tricky", "tough one", "ooh, hard one", "now you're asking", "interesting", "funny you should ask",
  "someone's at the door", "doorbell", "phone's ringing", "other line", "baby's crying", "kettle's boiling", "the cat's on the keyboard",
  "just parking", "driving, hold on", "in a meeting", "battery's dying", "bad signal", "my screen froze", "lost you for a second",
  "sorry, distracted", "sorry, got cut off", "I'm back", back, "still here", "sorry, wrong window", "wrong chat", "ignore that",
  typo, "pocket text", "sent too soon",
  hi, hey, hello, "hello?", hiya, yo, "anyone there?", "you there?", "are you still there", "is this working?", test, testing, ping,
  "are you a bot?", "is this a real person", "who is this?", "bot?", help, "help please", menu, agent, operator, "human please",
  ha, haha, hahaha, hehe, lol, lmao, "ha ha", "so many questions", "this is taking ages", "nosy", "how are you?", "nice weather",
  "what a day", "bit slow today", "ffs", "oh dear", "oh boy", "good grief", "here we go", "anyway", "btw", "by the way", "also",
  "quick question", "question", "before that", "one thing first", "actually", "actually wait", "but", "thing is", "I mean",
]
# Keys that are next to each other, for a hand or a paw on the keyboard.
keys: [qwertyuiop, asdfghjkl, zxcvbnm]
fillers: [hmm, hm, um, umm, uh, er, erm, ah, oh, ooh, well, sorry, haha, lol, wait, "let me see", "hang on", "good question", "I'm back"]
patience: ["Take your time.", "No rush.", "I'm here when you're ready.", "Whenever you're ready.", "I'm listening."]
again: ["", "", "Sorry, I didn't get that.", "No problem.", "I'm still here.", "Let me ask again.", "Just to check:", "When you're ready:"]
# Other spellings of a word that stands alone, so that a short reply is not taken for a stall.
spellings:
  - ["yes", yeah, yep, yup, ya, yea, yeh, ye, aye, "y", yess, yes yes, yip, mhm, mm-hm, uh huh, indeed, affirmative, yah]
  - ["no", nope, nah, naw, "n", noo, nooo, no no, nuh uh, negative, nay, na]
