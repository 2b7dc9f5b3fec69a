apiVersion: v1
kind: Secret
metadata:
    name: database
stringData:
    user: ENC[AES256_GCM,data:TciZmQ==,iv:9zD7jUgZLmJbK8EapDqZCx+MyaeMKWZUMaC4yFSEc2k=,tag:M/zAd+I49e2EQG/TvI+t1Q==,type:str]
    password: ENC[AES256_GCM,data:0cy5wNfGQgqn1G+4LFOy/HWX,iv:8UOuz7vWRMTvBI8FqzGhy7mgnBAB1wMlDlbHi6nFRZ0=,tag:S6lhpWv4CD5LEZA2DBIdsg==,type:str]
sops:
    age:
        - enc: |
            -----BEGIN AGE ENCRYPTED FILE-----
            YWdlLWVuY3J5cHRpb24ub3JnL3YxCi0+IFgyNTUxOSB4V0wxZHJnMW50Q1IxT1Vl
            TWxLamFUSEx3NmplTFFPUWF1d1dManF6NTFZCm82YWs5Wkt4SFFhVGxZRi90UytO
            WlA1QWM0bDNpeExRRmVodHgzaXdLZncKLS0tIFdRNVhMMFNsYjRpbzZWbG9ISjRu
            RXpVVGxyZGV3blRzd3I5bXRlRUltUmMK0vjKiFPn3Ew2ctys8/rb4YP9qrUmCc8Q
            tVf8N/ogDPnrbg9CO4b09/bbUTQhtAX3ECutwgT13EBoGAfWRRdiUg==
            -----END AGE ENCRYPTED FILE-----
          recipient: age1ja5v2fr6tjnz679py9xctc49qlpent7e9gfz7jrv8dkgpt522pqqlhhhgc
    encrypted_regex: ^(data|stringData)$
    lastmodified: "2026-12-25T13:38:57Z"
    mac: ENC[AES256_GCM,data:tnUnPMNj25oZm1qJ4w5x4IUrJinpnO6+LU7YI6gpfYX9NufCB0NnqDhBHeZzuFykq0TUZf+AgWa4yuN++7GvTygtD1DBPIJ0R1anvhLh6xO6wKfoFAVikhfVFWJ69STeLDdNfl8jvpCBSgHwuGMFwD41000PQ38LxHjMTuGfr/A=,iv:OJmK2xQZoY4XGpWtmAEV9aLEswK+OzxAHrJeb6Pxyjk=,tag:OME5NBuapoUJHskzGFalFw==,type:str]
    version: 3.13.1
