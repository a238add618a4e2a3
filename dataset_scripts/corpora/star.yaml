# `upstream` is the slot's name in a query. `ask` ends the wizard's label for a request of it, and `cue` shows that an
# exchange is about it.
apartment_schedule:
  building:
    upstream: Name
    type: categorical
    description: housing company whose flat is viewed
    values: [One on Center Apartments, Shadyside Apartments, North Hill Apartments]
    synonyms: {One on Center Apartments: [One on Center], Shadyside Apartments: [Shadyside], North Hill Apartments: [North Hill]}
  renter: {upstream: RenterName, type: open, description: name of the person looking to rent, ask: ask_name}
  day: {upstream: Day, type: day, description: day of the viewing}
  start: {upstream: StartTimeHour, type: time, description: when the viewing begins}
  fee_paid: {upstream: ApplicationFeePaid, type: boolean, description: whether the application fee is paid, cue: '\bfees?\b'}
bank_balance: &bank
  holder: {upstream: FullName, type: open, description: full name of the account holder, ask: ask_name}
  account: {upstream: AccountNumber, type: open, description: account number, ask: ask_account_number}
  pin: {upstream: PIN, type: open, description: secret code of the account, ask: ask_pin}
  birth_date: {upstream: DateOfBirth, type: date, description: when the customer was born, ask: ask_dob}
  maiden_name: {upstream: SecurityAnswer1, type: open, description: mother's name before marriage, ask: maiden_name}
  first_pet: {upstream: SecurityAnswer2, type: open, description: name of a childhood pet, ask: pets_name}
bank_fraud_report: *bank
doctor_followup:
  doctor: &doctor
    upstream: Name
    type: categorical
    description: which physician
    values: [Dr. Johnson, Dr. Morgan, Dr. Alexis]
    synonyms: {Dr. Johnson: [Johnson], Dr. Morgan: [Morgan], Dr. Alexis: [Alexis]}
  patient: &patient {upstream: PatientName, type: open, description: who is treated, ask: ask_name}
doctor_schedule:
  doctor: *doctor
  patient: *patient
  day: {upstream: Day, type: day, description: day of the appointment}
  time: {upstream: StartTimeHour, type: time, description: hour of the appointment}
hotel_book:
  hotel: &hotel
    upstream: Name
    type: categorical
    description: place to stay
    values: [Shadyside Inn, Hilton Hotel, Hyatt Hotel, Old Town Inn]
    synonyms: {Shadyside Inn: [Shadyside], Hilton Hotel: [Hilton], Hyatt Hotel: [Hyatt], Old Town Inn: [Old Town]}
  customer: &customer {upstream: CustomerName, type: open, description: name of the customer, ask: ask_name}
  check_in: {upstream: StartDate, type: date, description: day of arrival}
  check_out: {upstream: EndDate, type: date, description: day of departure}
hotel_service_request:
  hotel: *hotel
  customer: *customer
  room: {upstream: RoomNumber, type: number, description: room that needs the service}
  time: {upstream: Time, type: time, description: when the service is wanted}
meeting_schedule:
  organiser: {upstream: UserName, type: open, description: who calls the meeting, ask: ask_name}
  guest: {upstream: Name, type: open, description: person to meet, ask: ask_guest_name}
  day: {upstream: Day, type: day, description: day of the meeting}
  start: {upstream: StartTimeHour, type: time, description: when it begins}
  end: {upstream: EndTimeHour, type: time, description: when it is over}
party_plan:
  venue: &venue
    upstream: Name
    type: categorical
    description: where the party is held
    values: [Southside Venue, North Heights Venue, West Bay Venue]
    synonyms: {Southside Venue: [Southside], North Heights Venue: [North Heights], West Bay Venue: [West Bay]}
  host: {upstream: HostName, type: open, description: who throws the party}
  day: {upstream: Day, type: day, description: day of the party}
  start: {upstream: StartTimeHour, type: time, description: when it kicks off}
  guests: {upstream: NumberGuests, type: number, description: how many are invited}
party_rsvp:
  venue: *venue
  host: {upstream: HostName, type: open, description: who throws the party, ask: ask_host}
  guest: {upstream: GuestName, type: open, description: who replies to the invitation, ask: ask_name}
  arrival: {upstream: ArrivalTime, type: time, description: when the guest will turn up}
  group_size: {upstream: NumberGuests, type: number, description: how many come with the guest}
  parking: {upstream: NeedParking, type: boolean, description: whether a parking space is needed, cue: '\bpark'}
plane_book:
  passenger: *customer
  flight: {upstream: id, type: open, description: ID of the flight}
plane_search:
  origin: {upstream: DepartureCity, type: open, description: city to fly from}
  destination: {upstream: ArrivalCity, type: open, description: city to fly to, ask: ask_arrival_city}
  date: {upstream: Date, type: date, description: day of the flight}
restaurant_book:
  restaurant: {upstream: Name, type: open, description: place to eat, ask: ask_restaurant}
  customer: *customer
  time: {upstream: Time, type: time, description: hour of the table}
  party_size: {upstream: PartySize, type: number, description: how many will dine}
ride_book:
  rider: *customer
  pickup: {upstream: DepartureLocation, type: open, description: where the ride starts, ask: ask_departure}
  dropoff: {upstream: ArrivalLocation, type: open, description: where the ride ends, ask: ask_destination}
ride_change: &ride
  rider: *customer
  ride: {upstream: id, type: open, description: ID of the booking}
ride_status: *ride
spaceship_access_codes:
  crew_member: {upstream: UserName, type: open, description: who is speaking, ask: ask_name}
  rank: {upstream: UserRank, type: categorical, description: post on board, values: [Captain, First Officer, Chief Engineer, Bartender]}
  code: {upstream: Code, type: open, description: code that opens the door, ask: ask_code}
spaceship_life_support:
  lock_maker: {upstream: LockManufacturer, type: open, description: manufacturer of the lock, ask: lock_manufacturer}
  top_cable: {upstream: ColorOfTopCable, type: open, description: colour of the uppermost wire, ask: top_cable}
  second_cable: {upstream: ColorOfSecondCable, type: open, description: colour of the wire below it, ask: second_cable}
trip_directions:
  origin: {upstream: DepartureLocation, type: open, description: starting point, ask: departure_location}
  destination: {upstream: ArrivalLocation, type: open, description: place to reach, ask: arrival_location}
  leave_at: {upstream: DepartureTime, type: time, description: when to set off}
  mode:
    upstream: TravelMode
    type: categorical
    description: way of getting there
    values: [Transit, Driving, Walking]
    synonyms: {Transit: [bus, public transport, public transportation], Driving: [drive, car], Walking: [walk, foot]}
weather:
  city: {upstream: City, type: open, description: place of the forecast, ask: ask_location}
  day: {upstream: Day, type: day, description: day of the forecast}
