# `called` holds the phrases by which a made-up question asks for the slot. A span that lacks its `shape` is not trusted.
airline:
  name: &name
    {type: open, description: who the customer is, shape: '[a-z]{3,}( [a-z]+){0,2}', called: [name, full name, customer's name, name on the account]}
  booking_confirmation_number:
    {type: open, description: code of the booking, shape: '[a-z]{2,4} \d+', called: [confirmation number, booking reference, reservation code]}
  phone_number: &phone
    {type: phone, description: number to call, shape: '[\d ]{7,14}', called: [phone number, mobile, contact number, best number to reach you on]}
  seat_type:
    {type: open, description: kind of seat wanted, shape: 'window|aisle|middle|corner', called: [seat preference, type of seat]}
  number_of_passengers:
    {type: number, description: how many will fly, shape: '\d|one|two|three|four|five|six', called: [number of travellers, passenger count]}
fastfood:
  name: *name
  address: &address
    {type: open, description: street address, shape: '\d+( \w+){2,9}', called: [address, full address, postal address]}
  phonenumber: *phone
  payment_type:
    {type: open, description: how the order is paid for, shape: '\D+', called: [payment method, way you'll pay, form of payment]}
finance:
  name: *name
  ssn: &ssn
    {type: open, description: end of the social security number, shape: '\d{4}', called: [last four digits of your SSN, SSN, social]}
  card_number: {type: open, description: digits of the card, shape: '[\d ]{4,}', called: [card number, number on the card, credit card digits]}
  account_number: &account
    {type: open, description: the customer's own account, shape: '[\d ]{4,}', called: [account number, number of your account, account no.]}
  target_account_number:
    {type: open, description: account that receives the money, shape: '[\d ]{4,}', called: [payee's account, destination account]}
  transferamount: {type: money, description: sum to send, shape: '\d+( dollars)?', called: [amount to transfer, sum you want to move]}
  charge_amount: {type: money, description: size of the disputed charge, shape: '\d+( dollars)?', called: [amount of the charge, sum that was taken]}
  address: *address
insurance:
  name: *name
  ssn: *ssn
  phone_number: *phone
  policyid: {type: open, description: identifier of the policy, shape: '([a-z]{2,4} )?\d{6,}', called: [policy number, policy ID, number on your policy]}
  claimid: {type: open, description: identifier of the claim, shape: '[a-z]{2,4} \d{3,4}', called: [claim number, claim reference, claim ID]}
  car_brand: {type: open, description: maker of the car, shape: '[a-z]+( [a-z]+)?', called: [make, brand of the vehicle, manufacturer]}
  car_model: {type: open, description: model of the car, shape: '(?!make|model)\w+( \w+){0,2}', called: [model, vehicle's model]}
  car_year: {type: open, description: when the car was built, shape: '(19|20)\d\d', called: [year, year of manufacture, model year]}
media:
  username: *name
  ssn: *ssn
  service_type: {type: open, description: service wanted, shape: 'cable|internet', called: [type of service, service you are after]}
  current_city: {type: open, description: where the customer lives, shape: '[a-z]+( [a-z]+){0,2}', called: [city, town, city you live in]}
  current_zipcode: {type: open, description: present postal code, shape: '[\d ]{5,7}', called: [zip code, postcode, current zip]}
  new_zipcode: {type: open, description: postal code after the move, shape: '[\d ]{5,7}', called: [new zip code, postcode you are moving to]}
  datacategoryvalues: {type: open, description: size of the data plan, shape: '\d+ [gm]b', called: [data allowance, plan size, amount of data]}
software:
  name: *name
  account_number: *account
  company_name: {type: open, description: the customer's employer, shape: '[a-z]+( [a-z]+){0,3}', called: [company, name of your firm, organisation]}
  password: {type: open, description: secret for signing in, shape: '([a-z]+ )?\d+', called: [password, passcode, PIN]}
  cost: {type: money, description: sum to be reimbursed, shape: '\d+( dollars)?', called: [cost, total you spent, amount of the expense]}
  software_name: {type: open, description: program that is faulty, shape: '[a-z]+', called: [application, name of the software, program]}
  item_code: {type: open, description: product to order, shape: '[a-z]+ \d+', called: [model number, product code]}
  quantity: {type: number, description: how many to order, shape: '\d+', called: [quantity, number of units]}
