# What a host sends a KRM function. Try: SOPS_AGE_KEY_FILE=demo-age-key.txt unsops < resource-list.yaml
apiVersion: config.kubernetes.io/v1
kind: ResourceList
functionConfig:
  apiVersion: unsops/v1
  kind: Decrypt
  metadata:
    name: decrypt
items:
  - apiVersion: v1
    kind: Secret
    metadata:
      name: database
    stringData:
      user: ENC[AES256_GCM,data:qtyuIA==,iv:Cmvl5XHkgFiBHueF9u75mqM3OwOM1KMteA/w4j8f15M=,tag:MgAbMnGPzFlEYvNw7XiNgQ==,type:str]
      password: ENC[AES256_GCM,data:b3Yf7PIWNs8KnjKJPjsBPg==,iv:LuKVNf/ISc8sZd6RXgW3yw7vqYjs430Q52LZG3XxKTs=,tag:Edn4GuWDNQq2CjZJ2AJKmw==,type:str]
    sops:
      age:
        - enc: |
            -----BEGIN AGE ENCRYPTED FILE-----
            YWdlLWVuY3J5cHRpb24ub3JnL3YxCi0+IFgyNTUxOSBMZGI4Tmo4Qy9WeFU3ckxG
            YjRrb296RkJJVWo5N0NTeTBvTFJzczdZd2trClZwSExUR1JzZFJTbldIMWlKckhz
            Wnh4YUhiTHh1aDY3bzl3c0xaM053QjgKLS0tIEJMbmVJcTVCaitBMmJIbjVvZjZk
            OTFnSEVvNUJueTgyMmsyR2JJcHVHMEUKUk/PBotl943CEA9UPi/Cn3uNG0j9F6qh
            6myps/b2ISdthARHQnP7fQXlHOStmeswHisp5wAmsy+xNlpK7y1UdA==
            -----END AGE ENCRYPTED FILE-----
          recipient: age1ja5v2fr6tjnz679py9xctc49qlpent7e9gfz7jrv8dkgpt522pqqlhhhgc
      encrypted_regex: ^(data|stringData)$
      lastmodified: "2026-12-25T13:39:28Z"
      mac: ENC[AES256_GCM,data:LZJow3oO+xzEIURqqfPSBv4quDmRYljeNjRgswvfEuoLJpwuRNLE6Bu2i19vIHW8I7kto9FaknF0pRX/wywU7vjqwbmP+VBFlfbCs4nkHHuV0zfYKvaZoCt3QcXbCxJIvPQqMTXwBzVAxpat8CePCmqgo8UhfbgAVbLltM8/1Js=,iv:NlrNGx5nxb7DZ+DM5ONOvyjmFoWGzFz/je/r4hMqjOI=,tag:NmSunULpOLWpP6nZKXK8Vw==,type:str]
      version: 3.13.1
  - apiVersion: v1
    kind: Secret
    metadata:
      name: payments
    stringData:
      apiKey: ENC[AES256_GCM,data:yAscVH4JHCaC4+qr,iv:QKnJ9lTEtWd4Ye1lC0PDbsE8Z3XN0kXPEyaObJjjNo0=,tag:a4a48TqCW0jx5f5hjl92xw==,type:str]
    sops:
      age:
        - enc: |
            -----BEGIN AGE ENCRYPTED FILE-----
            YWdlLWVuY3J5cHRpb24ub3JnL3YxCi0+IFgyNTUxOSBoMkZTMVBnNllIZ0xPZzlV
            eW5HL2ZjcEgzMk1lQTdDcXV3SDRSUHU5TVFrCnZZemNrQVRaUDZaZGtpdkdNQndI
            WlY4ZThrYmNLT1ZWejlLVVY2QzJsa1kKLS0tIDJHNkxINWt4WTR6ekFVV1U1cDJx
            ZzlWQ1dLTFF4dm51alBsSnVQT0ZYaU0KwAbiBfGrd0oJUbPdSShNvvhEd11ECnIj
            KLFSfmoe9Niz0tk/NoXx6AKtt/l8PUb4lijcG+enVPHWX2EquG7Ztw==
            -----END AGE ENCRYPTED FILE-----
          recipient: age1ja5v2fr6tjnz679py9xctc49qlpent7e9gfz7jrv8dkgpt522pqqlhhhgc
      encrypted_regex: ^(data|stringData)$
      lastmodified: "2026-12-25T13:39:28Z"
      mac: ENC[AES256_GCM,data:blmGUqevoO6WWAhHq7J31R69CcUyffs+8IDLzoT2zBuGT/tiihWrbD53JWx7GYLQDt2Q7vhW4RFs0GGaIBnEpw463Dy2Mz4S0GYrSBcuec/lu0/eNcuOFkKAnq3K+ejcsopzrmNaAQ9lifV4GKfqhuvFLEC33Qe03OZgByHQCdI=,iv:hlhqOqFDM00iD7XfgjoktHWswo6tJ/yrJBoJLsCoVUk=,tag:kOVVVA35QbZ6DQN22tXN4g==,type:str]
      version: 3.13.1
