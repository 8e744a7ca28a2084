# Which country is an airport in? Put this file beside airports.dat and routes.dat from
# https://github.com/jpatokal/openflights (data under the ODbL). They have no header.
nodes:
  airport:
    file: airports.dat
    columns: [id, name, city, country, iata, icao, latitude, longitude, altitude, utc, dst, zone, type, source]
    missing: ['\N']
    id: id
    features: [latitude, longitude, altitude] # `zone` would nearly give the country away
    isolated: drop
edges:
  - file: routes.dat
    columns: [airline, airline_id, origin, origin_id, destination, destination_id, codeshare, stops, equipment]
    missing: ['\N']
    name: route
    source: {type: airport, column: origin_id}
    target: {type: airport, column: destination_id}
task:
  classify: {type: airport, label: country}
