apiVersion: v1
data:
    PIN: ENC[AES256_GCM,data:Gbln222BJsG/hBXK,iv:OoUy2M0dwwPgFN5Ys8glnCbXxIMZ4VpIx1zVm1e6n4E=,tag:Sjd31Jxwr7fMvpzm8iDhFA==,type:str]
kind: Secret
metadata:
    labels:
        kustomize.toolkit.fluxcd.io/name: ENC[AES256_GCM,data:rehmC49weMoh,iv:76rAZaS7hljI/VWBl2l/PeutX6DdtklI60HFYMviqho=,tag:unqj+FY/0Q2PjYUTCOz8Lw==,type:str]
        kustomize.toolkit.fluxcd.io/namespace: flux-system
    name: door-87bgk8mtkc
type: Opaque
sops:
    age:
        - enc: |
            -----BEGIN AGE ENCRYPTED FILE-----
            YWdlLWVuY3J5cHRpb24ub3JnL3YxCi0+IFgyNTUxOSB0Rk43R21QQWZlTlNmOVF6
            ZnZNWG00bnVoNUhrc0tSbDZVZ2JGcXNjakRNCnBFNGhmL3NneFFjc214Y2tjVlVB
            RENiT3dkOEpHcG0wN1hpRjUyWVkySnMKLT4gMy1ncmVhc2UgOEc0JUtaLXwgcz9V
            LDkgdyAkfTh0QCwKUUVKVHJXN29zTHVrSUd2VmVNblJjZ3pOQmlydk1sVWkwQ2FH
            R3BoSkEzMAotLS0gQXJ0b2NxUC9IUmNIY2s5WHE5UmdDRnJueGN0ZGUvMUNzSTIz
            VzBZVkRFcwqUvY4P5b3pJ46f8avBMjtlpeiEqjQ3QRkXbGYEeH+5d9usgd8ZZhra
            A2P2cw0aGavhPvaM1XGsPmQ5+nb3O3GJ
            -----END AGE ENCRYPTED FILE-----
          recipient: age1ja5v2fr6tjnz679py9xctc49qlpent7e9gfz7jrv8dkgpt522pqqlhhhgc
    encrypted_regex: ^(data|kustomize\.toolkit\.fluxcd\.io/name)$
    lastmodified: "2026-12-30T00:23:14Z"
    mac: ENC[AES256_GCM,data:CCoHQZUgIhJr+PQSKL7ZAxIfWVRqGrrwTRIOcYq+yQo+uxMQ20kw74aOQUKOC24xDtr5r11WuCGGn2j6dcP3BUbtPkVS9PMdl12CSdIeX4znIyaO3KOQ+W/KLo/lLyZ6aCamVI0yKF4K/rSqEBuOHS0o7pAxS7norBI/RWJRK1k=,iv:cCxMGMI10FjJBXSsQlUeH/Z/i5mPMKTE3ArflFzyME8=,tag:pklUXMWsr25jZoZpcvWPOA==,type:str]
    version: 3.13.1
