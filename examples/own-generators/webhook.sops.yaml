apiVersion: ENC[AES256_GCM,data:NuY=,iv:lkUkxKpbkSRXwdCmE6PkYi+rLSL1RKUGxwrKKQP5bAk=,tag:E3jRjYUA10wV8XdE4BRkVQ==,type:str]
kind: ENC[AES256_GCM,data:4wxauufy,iv:MqZEhHM7i0OhevbP5RvsQdEWm7XA7EKh9SMBMHiKkYM=,tag:Yev8mJPFHSMnnvexqR55Dw==,type:str]
metadata:
    name: ENC[AES256_GCM,data:RmZcEnwpIA==,iv:t6pQmCN5X14tQZkKn1T3lUdZlazNlBFmzIsvbjCrXA4=,tag:IQXqLWMBjJkVRb0tVPCOSg==,type:str]
stringData:
    token: ENC[AES256_GCM,data:UlN6DuDfrwj5Rz421QYyGmy2,iv:HupkgOqjAtwjfwlM14P8mVwSum07VbY2tx8dZUymLVE=,tag:KWYsaYej4r/KlWOgsugT5Q==,type:str]
sops:
    age:
        - enc: |
            -----BEGIN AGE ENCRYPTED FILE-----
            YWdlLWVuY3J5cHRpb24ub3JnL3YxCi0+IFgyNTUxOSBuemQ3WEt5cHE0MEh3ckZY
            NlFkRm1xWGVYdkdIU0xzYU5FMDBHNzZUcWdNCnJZU3IvbGt5RnR0ZDYxYXcvWW1Q
            a0VGOStVZ1Fyci9sdXRXdnVlWjJZNnMKLS0tIDgrRkwranFHMTZXQ2k1WDRwaDRr
            Mi9vUFZ3bVlmZEozVmo0bENySkZPd1UKDlreLAySyi0VulJ9M0sd9ITytPIT8GJP
            z/ei84fMiBN+xLIfC14L+/aTOL0e+6V0NXInvI1rH+lok65O/UPsjg==
            -----END AGE ENCRYPTED FILE-----
          recipient: age1ja5v2fr6tjnz679py9xctc49qlpent7e9gfz7jrv8dkgpt522pqqlhhhgc
    lastmodified: "2026-12-25T13:38:57Z"
    mac: ENC[AES256_GCM,data:HFWTqfC05RKcB+N9pngAm6/XzbSIKgY+d5RebLWowdbjlSyGUDKGdktAel9xvEAXCbKPBTvEnWZXMvBcPhBGGWx/0cqAZF/P+/kJ5loA5y1wvu+vagwJnDd5KY/xAaEqPGgMhAMF9ib+YJ+1gGkA7QTEqM6d60S3wIMSyGvWuR0=,iv:BPp9wJLw6GYWmkBWMpyGHP13RaQdQK4JTeOIPKfR81Q=,tag:Yptb8FsoCrB5o6CL91/V9Q==,type:str]
    unencrypted_suffix: _unencrypted
    version: 3.13.1
