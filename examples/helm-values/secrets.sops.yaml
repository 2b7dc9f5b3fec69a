password: ENC[AES256_GCM,data:MzICbzHR+PfB5MQyS5sW8ByioYo=,iv:3TSRclSKgTNXItTjU76JTQ6glNcKCnwIj/SXRZsOlGM=,tag:yTWDEDYBa6OsR5lrY92Bjg==,type:str]
token: ENC[AES256_GCM,data:TqfvvSclTYXV0XVnkFJXWz4=,iv:B4ZHDEUZvGtZsX7tyh/6t/Fxv7mTHNFaG9w7z1Uhiz0=,tag:b56SN8inxL4EVc0wXcVO0g==,type:str]
sops:
    age:
        - enc: |
            -----BEGIN AGE ENCRYPTED FILE-----
            YWdlLWVuY3J5cHRpb24ub3JnL3YxCi0+IFgyNTUxOSArQWpLcitmRG5tbUtHV2Iy
            VTI0bUFJeCt6VjFDK3VacVZxVzJCVUFRVEdnClhCVDZzTUxTL2h3UFczRHhYK1dG
            eCtlN1pEV05VUXlkQU4wU1VmRENGUjQKLS0tICtwTWs1dnFBcUc5N2IzcHE2NmJY
            am5NUVQyVTAzNVlSUG5aQ3VyUVdSblEKqtybMjIWNkLpHDxGm3vCP7tAT2UDAlYT
            g1cmSWv44333KCUKzgRV/GlZ7V1F36/7s7v6KP48ImmyDlcGXnun0A==
            -----END AGE ENCRYPTED FILE-----
          recipient: age1ja5v2fr6tjnz679py9xctc49qlpent7e9gfz7jrv8dkgpt522pqqlhhhgc
    lastmodified: "2026-12-25T13:38:58Z"
    mac: ENC[AES256_GCM,data:WI4jFcPiu5WUmRvDWobs86vuaAvbMJi16gsh17hdAS2TwkdOlt6Hid4XMKV8xzZa2+mJ5ZFsct4Ek0Ltf9qgMyKlWzm2tALA6tIoZGcvxWThDnva1y0obT9iL3vu26gDF2RB5ClGzADTvRtv2PJ8orF5Dc9QHhT4isYz2iULM3A=,iv:fauE0ylA2j+9B0dntBgBm4Rnx65vg27gvpDIh07EcuA=,tag:pZplf7hbItUx4yXJ1v3Dcw==,type:str]
    unencrypted_suffix: _unencrypted
    version: 3.13.1
