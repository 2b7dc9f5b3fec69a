password: ENC[AES256_GCM,data:xu4MXdp3N+H7ZpePybE5q4Rw,iv:ttDFbWA7gWpxrecbmQftSPlApRZhwM2/t1YDU/e+x6w=,tag:4+o29QRoB522ZTHC6QjNzA==,type:str]
sops:
    age:
        - enc: |
            -----BEGIN AGE ENCRYPTED FILE-----
            YWdlLWVuY3J5cHRpb24ub3JnL3YxCi0+IFgyNTUxOSB2ZTJycGxzQUdwbUJONFlz
            OUxyTmc4Z2NHZVJJbjg5TmN6aFBsbDJVeFZZCjhFMndjbTczYnNGTHhnTitFQm9t
            aUxMdnN6d2hLY1Rxam5JTVdwOGphdE0KLS0tIFI5RXVlS3EzZllSanFMSzdNcVVP
            c0tacG8rZEFqRkdWVCtsZTl2Qlg5QUEKfpuakyb2gJZBUbubdOPn8Neq+sdAsWE+
            2b3Tldl40rj2HGydsEeJpmzP5N2sIydqfIn5loQpm+OKCicWg52Nog==
            -----END AGE ENCRYPTED FILE-----
          recipient: age1ja5v2fr6tjnz679py9xctc49qlpent7e9gfz7jrv8dkgpt522pqqlhhhgc
    lastmodified: "2026-12-31T01:45:17Z"
    mac: ENC[AES256_GCM,data:b120UKFNaNfBazH/+LqO0bx82dM5MivIQ0HCzdIxiN2mJF+rC4BxTTL08XIepDvdSDH/aO7nsGOmqWTZfFqcJ98vaN1U9TZLLACm2N5Z8BraMrX1PxwSeHHWR2WXK6FkUfQpfT/CiL8DEPqE8vHNtZ9GtZKANFuoyhZgWqdtd50=,iv:LkuwIuSj4XQaMxCbXJhW94GxZl9+NtyTaLDl/trrJn4=,tag:QMUl+aHdTW3votm2FBJUlw==,type:str]
    unencrypted_suffix: _unencrypted
    version: 3.13.1
