plugin:
  # The address of the folder that holds files.txt and plugin/. Rancher's server downloads from it, again after each
  # restart, so it has to stay up.
  endpoint: ""
