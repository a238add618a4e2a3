add_to_playlist:
  playlist: {type: open, description: playlist to add to}
  artist: {type: open, description: singer or band}
  entity_name: {type: open, description: title of the song or album to add}
book_restaurant:
  restaurant_name: {type: open, description: name of the restaurant}
  restaurant_type: {type: open, description: kind of place to eat}
  cuisine: {type: open, description: style of cooking}
  served_dish: {type: open, description: dish that the place must serve}
  facility: {type: open, description: facility that the place must have}
  party_size_number: {type: number, description: how many will eat}
  party_size_description: {type: open, description: "who is coming, when no number is given"}
  time_range: {type: open, description: when the table is wanted}
  city: {type: open, description: town or neighbourhood}
  state: {type: open, description: US state}
  country: {type: open, description: country}
  poi: {type: open, description: landmark to be near}
get_weather:
  city: {type: open, description: town of the forecast}
  state: {type: open, description: US state}
  country: {type: open, description: country}
  geographic_poi: {type: open, description: park or other landmark}
  time_range: {type: open, description: when the forecast is for}
  condition_description: {type: open, description: "weather asked about, such as rain"}
  condition_temperature: {type: open, description: how warm or cold}
play_music:
  artist: {type: open, description: who performs it}
  album: {type: open, description: title of the album}
  track: {type: open, description: title of the song}
  playlist: {type: open, description: name of the playlist}
  genre: {type: open, description: style of music}
  year: {type: open, description: year or decade of the music}
  service: {type: open, description: streaming service to use}
rate_book:
  object_name: {type: open, description: title of the work}
  object_type: {type: open, description: "kind of work, such as a novel"}
  rating_value: {type: number, description: score that the user gives}
  best_rating: {type: number, description: top of the scale}
search_creative_work:
  object_name: {type: open, description: title to look for}
  object_type: {type: open, description: "kind of work, such as a game or a show"}
search_screening_event:
  movie_name: {type: open, description: title of the film}
  location_name: {type: open, description: name of the cinema}
  time_range: {type: open, description: when it is showing}
