apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
    name: dashboards
spec:
    interval: 30m
    chart:
        spec:
            chart: dashboards
            sourceRef:
                kind: HelmRepository
                name: charts
    values:
        replicas: 1
        admin:
            password: ENC[AES256_GCM,data:HV0tO6gTfzOid/2uMzzN,iv:jil3XJ4LoOmnjfJ+W40Hyklp7HabzdKKPboZv0u1xcw=,tag:+YUTvBdr5VJomRmfL4YB9w==,type:str]
        renderer:
            token: ENC[AES256_GCM,data:1r/aEOnXTxZZehAbq6gp,iv:AS3wWBwDkiyPi5WKgRkzJcPZxflT9d/wPMVo5UULhPQ=,tag:l3oZ9QuD8UGma3x1s96LOA==,type:str]
sops:
    age:
        - enc: |
            -----BEGIN AGE ENCRYPTED FILE-----
            YWdlLWVuY3J5cHRpb24ub3JnL3YxCi0+IFgyNTUxOSB2aVZSM1A0RzdiR0ZCbVVV
            dk1aQnd5UHJhSlBoclhVMFlMZld0YVUzM2swCldoUE5BS0JXYnhMMWR4VGlVZXRK
            UFFKbVFxUzN3Tjkya0NhT3d3NHFkZjAKLS0tIHZXaW1sZFVRaVNLVmp5aXJFaVE0
            SGxFdzRCS1RYTlYwZzUvclN2QitZeXMK53OHbKdfCGsRja634wWDq9PbyC0j8QNK
            cghY6QurHWrGlfS8bWlxMLMkPPWG5y237C5qb0PxWKGvLqRDlT35Pg==
            -----END AGE ENCRYPTED FILE-----
          recipient: age1ja5v2fr6tjnz679py9xctc49qlpent7e9gfz7jrv8dkgpt522pqqlhhhgc
    encrypted_regex: ^(password|token)$
    lastmodified: "2026-12-25T13:38:58Z"
    mac: ENC[AES256_GCM,data:PM5d7yg8WnwHYiTMLDfsrHJUol4TqnC44fi7JASzEcGWALmynZ5NHj3YkIYrRYFGMNPVMRHdNcv48L0CBoazOL6rX+nku1mGc87sYVgZ7f++x6SsDKUztZL6+Yikb42A5sixPa7Q8XlczZTKc+OOtoLu2TrXOPqfKKWB8eBOGbY=,iv:vIBRsFixwM+0gSNQFrgWOi3LwR8EVJodrMTWdv0+2Go=,tag:9/CXomXdmgWfkTF99EX6YQ==,type:str]
    version: 3.13.1
