# `called` holds the phrases by which a made-up question asks for the slot.
restaurants:
  date: {type: date, description: day of the booking, called: [date, day, day you want to come, date of your visit]}
  time: {type: time, description: time of the table, called: [time, time of arrival, hour, time you'd like]}
  people: {type: number, description: size of the party, called: [number of guests, head count, party size, number of diners]}
  first_name: {type: open, description: given name of the guest, called: [first name, given name, forename]}
  last_name: {type: open, description: family name of the guest, called: [last name, surname, family name]}
banking:
  date: &date {type: date, description: the one day that is meant}
  date_from: &date_from {type: date, description: first day of a period}
  date_to: &date_to {type: date, description: last day of a period}
  date_period: &date_period {type: duration, description: "length of a period in days, months or years"}
  time: &time {type: time, description: the one time of day that is meant}
  time_from: &time_from {type: time, description: start time}
  time_to: &time_to {type: time, description: end time}
  time_period: &time_period {type: duration, description: length in hours or minutes}
  person_name: &person_name {type: open, description: person who is named}
  amount_of_money: {type: money, description: amount}
  company_name: {type: open, description: shop or other company}
  shopping_category: {type: open, description: what the money was spent on}
hotels:
  date: *date
  date_from: *date_from
  date_to: *date_to
  date_period: *date_period
  time: *time
  time_from: *time_from
  time_to: *time_to
  time_period: *time_period
  person_name: *person_name
  people: {type: number, description: guests in all}
  adults: {type: number, description: number of adults}
  kids: {type: number, description: number of children}
  rooms: {type: number, description: number of rooms}
