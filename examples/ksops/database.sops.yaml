apiVersion: v1
kind: Secret
metadata:
    name: database
stringData:
    password: ENC[AES256_GCM,data:2iuNo7zhTJCY0iWKHO2Urg==,iv:daUpxXxNdF5eEz/LcKHAJTgl5ZSTES888ypblsGYCRg=,tag:HRfvYk1w1u/9eB02dWeGZw==,type:str]
sops:
    age:
        - enc: |
            -----BEGIN AGE ENCRYPTED FILE-----
            YWdlLWVuY3J5cHRpb24ub3JnL3YxCi0+IFgyNTUxOSBLMHZWQTdSUlNmWXhSNHhz
            MTRpVXVZU1JPWkZVRjVwNGZtcTVlc1ZmVDBZCm1FelVIa1gva3NscDg3VGVra3RM
            NHQwK2tpRGtCVHVMMEhDRzFuanJTOVkKLS0tIGYyaDdrYmh3RWhHMEVySnMyeW52
            bzJKVFk1V1dNWURZY2xadTU1MnNXYlUKKMH3coV6pOBVCAl2VeD/xmWUpb+DftJK
            IMPv/K+pPGPE3gz7zJTEUk/FC4gX+kp5MHKhxzFWmM1+9Zb68ZrdAg==
            -----END AGE ENCRYPTED FILE-----
          recipient: age1ja5v2fr6tjnz679py9xctc49qlpent7e9gfz7jrv8dkgpt522pqqlhhhgc
    encrypted_regex: ^(data|stringData)$
    lastmodified: "2026-12-25T13:38:57Z"
    mac: ENC[AES256_GCM,data:FwcxYD8xzFh3VYJ/UDr+RM7ETomtRyYwvyLELkiBGNgYNiaVSeCimcGC0D3DYOdNg22csyccVccHVxIndzgnUBeMOs55OOea4enKM1CnOpcW4za+yC+jTTteR5lVgTYxnPC3P7XZ9LSA3XbAL7m++QyuwbDq6d8TUCwsqaqiciI=,iv:BopU56VHQRRpu4La6lUkwDKkCLF5GMSYcm24T1/Cluk=,tag:4kHEMoSGQvgEZDzUOHSfCw==,type:str]
    version: 3.13.1
