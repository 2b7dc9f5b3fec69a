apiVersion: ENC[AES256_GCM,data:xiU64LPpEQ==,iv:f/Em3XMjkne2av3QaMvsaqSc2pO7QqBMLjbCTdhaARM=,tag:sWx4EZF06XNQkMh5raFvXg==,type:str]
kind: ENC[AES256_GCM,data:DNgw4IECKZ3xLQ==,iv:sYnRiFwAs/kNpHK6sPLozEJBV7L6T6R8wduS85jX3Wo=,tag:/4wmcrAHdo9ML4JtK78Hfg==,type:str]
metadata:
    name: ENC[AES256_GCM,data:YyonrUYs,iv:A2K5YkDhYrXOyk5TVot5wq6tXUICYLfxz9jxwqMgSLY=,tag:IRYFvLoRolFFmTzeaZy1qg==,type:str]
spec:
    template:
        spec:
            containers:
                - name: ENC[AES256_GCM,data:7lrqCIJK,iv:MZ67SvuWqSPCEeSbOxC8gsFJCReleik5rnL0ler72uU=,tag:qaUTF3nrBL3nhqnBgUF5Aw==,type:str]
                  env:
                    - name: ENC[AES256_GCM,data:m71+j93oav7VIto=,iv:uuZTLvLbuTL3S1FuPlJeXPWSk8d4kpqofkTNfaR33ms=,tag:+e9OKxD2Ozk0OAJB0wG+DQ==,type:str]
                      value: ENC[AES256_GCM,data:PDy6d9nEmFl9xCAktPwMIg==,iv:zKPMKMS1Zv85WFwP+p/N80uVT4z1mZ9BPj+XxAexl7I=,tag:+H+JSwNlRIKp0v9ESQzLug==,type:str]
sops:
    age:
        - enc: |
            -----BEGIN AGE ENCRYPTED FILE-----
            YWdlLWVuY3J5cHRpb24ub3JnL3YxCi0+IFgyNTUxOSAzZVc1VVlrNVhlOEpaNXJC
            d3hxS0NZbVp0dTQrZUhMMjZtR3g4elp5S1dFCk4xS3hteUNvUHMwYjg5U3h2NnZr
            MytvMHNNU0pBYmFEckc0QmpHdXl1VTgKLS0tIFFKNzM3UlFnSkZkZW1GcC82Rzgr
            M3RkTHRLQk82NUNzVllaaTIrUmlOcmsKkEe19D9ZkT4Ry6NDjo8g7cQvXL8YXzBA
            d40lc7+Z27dhed8whP0j9HzIlpY5O6pkimCPJtE2byiWywaN1vAngQ==
            -----END AGE ENCRYPTED FILE-----
          recipient: age1ja5v2fr6tjnz679py9xctc49qlpent7e9gfz7jrv8dkgpt522pqqlhhhgc
    lastmodified: "2026-12-25T13:38:58Z"
    mac: ENC[AES256_GCM,data:shnG3kZsH30bcFpoI0MLZIwBvI3/HS5CoX2540wpBGXQqAmhm38YO86bN4xON6FJ811zYV6WZ2I+C8ivUb6WnP4y+Xt3yqepL13v7B0fZRGg4pPkxgYojmcqNMAcNiOgcveAQ1mgDM/l96t6eevwspSOWWZetJ5JU3lQuBxMjJA=,iv:8cTy2YP0ZnvX6l/CCjLSUuadAcvGLm63lPsfwKVdZTo=,tag:h8EjO4EL1PNfl/d9MuFFAA==,type:str]
    unencrypted_suffix: _unencrypted
    version: 3.13.1
