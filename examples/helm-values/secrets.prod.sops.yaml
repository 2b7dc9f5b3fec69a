token: ENC[AES256_GCM,data:Jp83udNuXf/fpdXYVxUT,iv:zzR/7HRafFeeK9lI4fEnAy1qwVEoEstSLVGTCGFlgDo=,tag:LLTzgzPN7yqaPnxvFNxPxg==,type:str]
sops:
    age:
        - enc: |
            -----BEGIN AGE ENCRYPTED FILE-----
            YWdlLWVuY3J5cHRpb24ub3JnL3YxCi0+IFgyNTUxOSA0dDJlY0orTGNLV294VHdI
            bkVJMWd1TFRvcjJUYS9OS1dZSm4rWUlZVENNCkhPU0o5VllYVGdiSFg4c1FBSWZi
            emFFU050Wk5zVE9rR014UjBoWTNOdVEKLS0tIEJoazRtRml2USsvLzdBRXJ2T2oy
            dkxKSWpOT1RVcHJ3clJ2YmNlbmxWcUEK88FlvnXMQG5dlNzISMlMn5+39jkyLmLJ
            ogRliWPFWOwvHGiOGnV/uHe55Z0RBraxg8IzZIefQ3I5CIKTkypT4A==
            -----END AGE ENCRYPTED FILE-----
          recipient: age1ja5v2fr6tjnz679py9xctc49qlpent7e9gfz7jrv8dkgpt522pqqlhhhgc
    lastmodified: "2026-12-25T13:38:58Z"
    mac: ENC[AES256_GCM,data:f/7u3JduzW8QqAkwFD5rJVBlvR1vUuTzrgTqe4AlG+LM9OtwCa2Uxw4jCQ5QrnecYeuzAWMvzvFAr/s1MELMmW+CkpIxvoNadnHzr3nu00+qQ6eiCxCJ6jPbKy3+NF7x/aC0ORTsjjkmfxcgv5iw6ZRYLddbvYxo43/prS44ubY=,iv:D2HgMIlELep5v5m0Oh44PsTR0VYDCaZjuqXyzDDbVp8=,tag:ZPDWkyYjia5Fldk69HfcJA==,type:str]
    unencrypted_suffix: _unencrypted
    version: 3.13.1
