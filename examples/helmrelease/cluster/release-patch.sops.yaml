apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
    name: dashboards
spec:
    values:
        admin:
            password: ENC[AES256_GCM,data:AtAiEf6OAcz5gvm8JwXVEzlA,iv:V01GDpMXuCicobwjAMKhpQ+fTyOCcpPwCuZHV/dlfl4=,tag:Iff252iD5mysUTx/P8NgMg==,type:str]
sops:
    age:
        - enc: |
            -----BEGIN AGE ENCRYPTED FILE-----
            YWdlLWVuY3J5cHRpb24ub3JnL3YxCi0+IFgyNTUxOSBGa3RxU2dncDdhaldiZWZO
            QU4wZFhSdGRENk9ieGk0UGs4NkRjcDFMdjFJCnlHNllFWXBMb0pPSjZ5T25Pckds
            QUJQNzM1YzU1aVZFZ1d2TFhQSGxJcm8KLS0tIHdvcWRGZHE5OFN6eXVBMTF1VFJO
            WWpDMWRyaWdpZkhudUhuSndLVDVXL2sK/DqcrLNAwzCpqTSIHZlg26tgAIU+rknV
            rIoqDb1HZ9rQRq9uxIHN+QSjbry1l7BMLtwXL9gs09sS0MF11D6cLQ==
            -----END AGE ENCRYPTED FILE-----
          recipient: age1ja5v2fr6tjnz679py9xctc49qlpent7e9gfz7jrv8dkgpt522pqqlhhhgc
    encrypted_regex: ^(password|token)$
    lastmodified: "2026-12-25T13:38:58Z"
    mac: ENC[AES256_GCM,data:fEHnBLUX/7JO/XbrPoaPuIkfqx6f7av2gQHiB+ZBbOor5XNENgk3rOrgyx3cYFtTO4E73npW4Bf5Pwhgyy9SqRPWnhYSyGoEN7uyDEwHLrg1GCizrrE9KsGqEhFYvyeBY9LP4xZL9iGPIs3h9QWZwx4m3LdnAp+ZtDd7zQLXKNk=,iv:KmC7id441aEi9m9/YrNzliYLiDvzuor3ZgIDpGEhM8Q=,tag:sxhX7rPiaXXB0aCtjM2E/A==,type:str]
    version: 3.13.1
