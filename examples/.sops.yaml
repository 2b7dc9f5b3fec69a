# Everything here is encrypted to the demonstration key in demo-age-key.txt.
creation_rules:
  - path_regex: ^helmrelease/.*\.sops\.yaml$
    encrypted_regex: ^(password|token)$
    age: &demo age1ja5v2fr6tjnz679py9xctc49qlpent7e9gfz7jrv8dkgpt522pqqlhhhgc
  - path_regex: ^(base-and-patch|flux-cluster|kpt-in-place|ksops)/.*\.sops\.yaml$
    encrypted_regex: ^(data|stringData)$
    age: *demo
  - path_regex: ^rendered/
    encrypted_regex: ^(data|stringData)$
    age: *demo
  - path_regex: \.sops\.(yaml|env|key)$
    age: *demo
