creation_rules:
  # In a manifest, only the data is secret.
  - path_regex: ksops/.*\.yaml$
    encrypted_regex: ^(data|stringData)$
    age: age1jj4xvnpjhzpaqt4wdvkr5rqmrzvszfmrjysg97x6mr2qpgkjad9qxdpa4q
  - age: age1jj4xvnpjhzpaqt4wdvkr5rqmrzvszfmrjysg97x6mr2qpgkjad9qxdpa4q
