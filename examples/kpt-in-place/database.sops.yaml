apiVersion: v1
kind: Secret
metadata:
    name: database
    labels:
        stage: dev
stringData:
    #ENC[AES256_GCM,data:2CbDnTSCi+VSKiCEsrSkqzDWwfLaz8u7yqqoJgF19Cxs87MawEQZLw51TAfncA==,iv:BiT4CteS8CBw6lVuJYd0qdl2wRiPzm8XJhM45CDRr04=,tag:f+93RcDWJQs+tRo2ScFqbA==,type:comment]
    password: ENC[AES256_GCM,data:TV2DnU5RwPGFEEmVEwM5ZQ==,iv:BWAU9wxYrWFnkRxW4efa5JxSZJL6HdQKZy7n/GFYmG4=,tag:kTnNIwkDHAVez/vQPzda1A==,type:str]
sops:
    age:
        - enc: |
            -----BEGIN AGE ENCRYPTED FILE-----
            YWdlLWVuY3J5cHRpb24ub3JnL3YxCi0+IFgyNTUxOSBPRVlXcDlQT2lESC9Zakk5
            ZU5iMkZ5bTBleENNNEY1ZjZHSTdVak9TYzJVCnp6UzlaSDNHSG9kekdxOGdoa1g5
            eVZ2SzRoRDdkUEYwUG5IdTR5NUZyd0kKLS0tIERqS3VrRzVOOElQOUVmeGc5Ui9V
            ZlQwOVdsa0Q2UDl1L1lPUmliTlNCdXcKgRDd04hlGZiu3R8A5/evXS4rdtUI6JOM
            RgXq6t97860Z84IfuSJTmM4Kmu2yyeXKhJ0TYQd1hrZkH9XrmhTG4A==
            -----END AGE ENCRYPTED FILE-----
          recipient: age1ja5v2fr6tjnz679py9xctc49qlpent7e9gfz7jrv8dkgpt522pqqlhhhgc
    encrypted_regex: ^(data|stringData)$
    lastmodified: "2026-12-26T21:21:42Z"
    mac: ENC[AES256_GCM,data:/fUNm0HJ9WfYy+cUbFJr0bThKWK64k5mGuc5t27bd80AWvYjPXzVrSFa1TTYmg80toS0MpBPvrs2j0FjnoZssjPnsbzWF6HOYuRZK9YJ2ZjjgIEd7ob+4z6TPoyXm41wkwfMJ6D+wgvJD6Nj+5XnKCzjOIr5Xd7JRZ7TosA0P20=,iv:f3UsnN864EVVeR6htvAW/kf2V5oHL3cHqYmPbILO/Lc=,tag:Vd3OHUcyidcH/ltFmxPsBQ==,type:str]
    version: 3.13.1
