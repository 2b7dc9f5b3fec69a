apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
    name: dashboards
spec:
    values:
        replicas: 3
        database:
            password: ENC[AES256_GCM,data:CPXLyR/Pd3KnP8+BmXdpVuX8,iv:qfMgRXD+70LCk2IoXtN1KJbF39nPedrRrZVylZEQfbY=,tag:aZSFfvm3RAGZ2vlJtx95kQ==,type:str]
sops:
    age:
        - enc: |
            -----BEGIN AGE ENCRYPTED FILE-----
            YWdlLWVuY3J5cHRpb24ub3JnL3YxCi0+IFgyNTUxOSBJcEJmTndXTm93ZkV6ay9B
            d25DZjZPSk9XWWdFREFydXNwaUNTWHAyeENJClZZUlZ5bUVBZU1mS1UvbHc1ZDFS
            bWI5R1Nlb1FMK2ZSeHkvOUx5MnRWVjgKLS0tIERKbkpoamowSSt5ZCtVc01MZDhy
            RFhBdk1HNUNNcE5kakg2NTEwNm9YV1UKBDASaqXshwnPdRO1sCRKnHz19w4fULcH
            An9vzuyN5dw0xmuGWnaVUuDtxyFIH2iv5ERJ8Om5Gag6DYN6yNW+cA==
            -----END AGE ENCRYPTED FILE-----
          recipient: age1ja5v2fr6tjnz679py9xctc49qlpent7e9gfz7jrv8dkgpt522pqqlhhhgc
    encrypted_regex: ^(password|token)$
    lastmodified: "2026-12-25T13:38:58Z"
    mac: ENC[AES256_GCM,data:RtbrClkxBv5ri+alOpSCM+ht4u2VnU4CdwRdgMCaa66oqlmmjlIKpea56KxSbZkeh+bvSkecqAvjSa1/9O4sI6Xit61LgIxFRbAt4zn0aK84T77afCKwTEDyLz2B7kUixpLDYjgZQzoYcTYq4+Jcm3i5Q/PUmATtiZyc8Mpqi/M=,iv:KRJzhaANOE3IlPU1E6HGOMV6uhM4ceSNswixAogIUNw=,tag:CVvxsCmZ3GNTCPmh46kGEA==,type:str]
    version: 3.13.1
