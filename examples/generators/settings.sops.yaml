relay:
    host: ENC[AES256_GCM,data:TAetclYkox+VdrchZVCezQ==,iv:H0xuR6viYP1G8rA+aG2v2JxSIeUJsotPteZu/8fuXAQ=,tag:h7hy7LqDwxTJ0KvjuSqZtQ==,type:str]
    port: ENC[AES256_GCM,data:tfqD,iv:0EdVGEtHQsuCnZuFVdQHtQXxX10WavSyiLipcgNh4cE=,tag:BQw91PLN1svn+KrPYCpeIQ==,type:int]
sops:
    age:
        - enc: |
            -----BEGIN AGE ENCRYPTED FILE-----
            YWdlLWVuY3J5cHRpb24ub3JnL3YxCi0+IFgyNTUxOSB6QUErd1M3TFA2bHNFaW1F
            eEFBTDJMVlJTQnZEK2NvWlB5eDh2djh0Unk0CnB5OHgrM0dMOWV6blhBcG5NbzJz
            M1EzL0NkTi82K3F4U3hNSXlFdThNZEkKLS0tIEJrYk9MZzZReWF4T1BFQ0dKaWpu
            eVdMMlMzbXRSN1ZhaUNhYTNmS0JEQ0EKpqdD5yi21nG4SeieIMH/EQKqAsV1l8kt
            v1bF5YqHPKNaBiOBM7gr7yY28j1I/4bx68EeS5aYeoHufP5T/1gQGQ==
            -----END AGE ENCRYPTED FILE-----
          recipient: age1ja5v2fr6tjnz679py9xctc49qlpent7e9gfz7jrv8dkgpt522pqqlhhhgc
    lastmodified: "2026-12-25T13:38:57Z"
    mac: ENC[AES256_GCM,data:OVYapRxFZ8hxCFC5FiC2CZVBDDmGfwwfPA0GibzBwKGqEBgHSUBCPCop+lqNoNPIhkKcJqGyrv/1fRJgiUvV9DIGCH9OvblQ7iVoGgvjhNKoGc4+skNRgLi0JGWIQQRrEbyseKZg2+Bu2z9bySWPmKcJHJnESW+RZ4qEFVMZqrA=,iv:+rzH0z1rJ0rv5jGPaBJFSg2wHlwCmUjfZ3SRuq+x1SQ=,tag:VdJ7a+u6zV5jnS3SIAADcg==,type:str]
    unencrypted_suffix: _unencrypted
    version: 3.13.1
