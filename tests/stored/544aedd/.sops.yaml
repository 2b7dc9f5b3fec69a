creation_rules:
  - encrypted_regex: ^(data|stringData)$
    age: age1ja5v2fr6tjnz679py9xctc49qlpent7e9gfz7jrv8dkgpt522pqqlhhhgc
