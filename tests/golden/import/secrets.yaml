# Made up for the tests.
shop-eu:
  token: bcdfghjklmnpqrstvwxz2456789bcdfghjklmnpqrstvwxz2456789
  registry: {username: puller, password: "a<b&c"}
  proxy: {username: agent, password: "p@ss word"}
