apiVersion: v1
kind: Secret
metadata:
    name: database
stringData:
    password: ENC[AES256_GCM,data:xYp940hzVhVYq3MU9ufU7dKS,iv:OLCvWOZJ7MEUjsYRRd0dsiz4YPZoyHubR48FcFxln58=,tag:Qs9ynG96Qvzz6ywkz238vQ==,type:str]
sops:
    age:
        - enc: |
            -----BEGIN AGE ENCRYPTED FILE-----
            YWdlLWVuY3J5cHRpb24ub3JnL3YxCi0+IFgyNTUxOSBmbGVGQ2ZibHNYRWRPd0tR
            Y2pxN0VHdkN2R2NjdEIzclJIeDdXY2dVQjFnClVhbnY2SlhJVWJYMjVmUDM5VXMw
            K1hmWFZIUHNmTkhObUdoTUNiK2R4c1EKLS0tIHBOaVdlZ3Jac3hjS0lGV3hCYjI2
            V2VSS1N2VUNhaVZHMFZqc0l4N1luUGMKVC4G0QpJYAQMVyjcxeS+Hmi1FensJ1KB
            +/Etew9nX00bhea9dyCkCaj0UWpwF932U/31X/qWeaSbOkzlPjm1fw==
            -----END AGE ENCRYPTED FILE-----
          recipient: age1ja5v2fr6tjnz679py9xctc49qlpent7e9gfz7jrv8dkgpt522pqqlhhhgc
    encrypted_regex: ^(data|stringData)$
    lastmodified: "2026-12-25T13:38:57Z"
    mac: ENC[AES256_GCM,data:57WGGdokxJdL8acqsqxLwfcgd8BUfahz+3ApEdPyidwOglgV2+DWXN/TwWMgrB7pgqu8a1djPvuSvz7aXNkiYCU4ZiwH44IwgjqYGonTw83WRdgACBW/cI/VlUk/jVwDsaDpbmgZ9Zlc6P0wH/4DXHldLejqEUq9rpYKgPugeRE=,iv:ekLKNr8k711f5j0I4szLiUvlIZrIMdIhiawx/BQqMfY=,tag:7imaNe4rpnlc2OVxbT91TA==,type:str]
    version: 3.13.1
