apiVersion: v1
kind: Secret
metadata:
    labels:
        kustomize.toolkit.fluxcd.io/name: flux-system
        kustomize.toolkit.fluxcd.io/namespace: flux-system
    name: variables
    namespace: flux-system
stringData:
    TENANT: ENC[AES256_GCM,data:p84BoMPRLEZc,iv:oBE2unrBdYG5ueyy5X7tI48KQ6g0n+mu54x9Z3Rq1QU=,tag:D+zBf7+cGPETOF6eSRZJkQ==,type:str]
sops:
    age:
        - enc: |
            -----BEGIN AGE ENCRYPTED FILE-----
            YWdlLWVuY3J5cHRpb24ub3JnL3YxCi0+IFgyNTUxOSBVbnJVUW1LQzQ0Q2czaEdM
            NVhjQlZjWithNlQyNlhJS2MxQ3k0V3NReVdBCkFNcXU4MytsQUFDeEthcXdsY2g4
            TTgydnhuY05ZYVl1cnVmU3FXSTFJa28KLT4gWS8iLWdyZWFzZSBDQnwgI24gdUdZ
            ClVtUTkzMzBKUnNpY0pzZ3JlZys4N3ExODMrNjhTUUFDM2FieTlXQTIxUnhqREsz
            dkgyVTM2dWVFT2Y5NWZJbW8KanpHTGdNVDRMUkxnanZwWm5nR0NKbmZhREJGd2wr
            aXNZV05JCi0tLSA3V2ltd2JnaGVoekxPL3RiRnBHUWkrdXNpZ3JVZTRva0NWYmtj
            UEhGdHB3CtajoYEwxCpGd9x93BntkNWgbYSLPwIA7dWu3Ef2A71+KL+dk0AK30r4
            Li65k716fBYWPta1KoaaTD7EG6dW3d8=
            -----END AGE ENCRYPTED FILE-----
          recipient: age1ja5v2fr6tjnz679py9xctc49qlpent7e9gfz7jrv8dkgpt522pqqlhhhgc
    encrypted_regex: ^(data|stringData)$
    lastmodified: "2026-12-30T00:23:14Z"
    mac: ENC[AES256_GCM,data:yY5sf+SGEujtNCoChm1nUXIovhNC93iZJxgd1+HV9QF5Odsv/fVnN6pZpQpS2R6znhEp01LwVlx8uSG3cJTM2VqjTYL6N5H0puRZQpOxnlPW7yRkLERrEb7Dq1omQJnfHselgR6UKzdQ1aQODhLpRsGG3HM0+P8uHcbXUXcpoa8=,iv:aO2+WTwha1lWZqDUYZ6+V+Gdq0lhHvZANB6z7qH7m+4=,tag:JLhJhrz1X22IAaUUI6xxaQ==,type:str]
    version: 3.13.1
