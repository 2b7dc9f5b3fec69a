apiVersion: v1
kind: Secret
metadata:
    name: shop-values
stringData:
    password: ENC[AES256_GCM,data:m/FSxRkyGiITTUL1QW0m7uLs,iv:QwUrYGQT5h+n4SysxDtYLSn+HmKGKDzpdt9ZZDMueD0=,tag:CI4t37dLsr6zmVtEGdWYSA==,type:str]
    token: ENC[AES256_GCM,data:4zdrY2mXWF0y7ppwBaPv,iv:7ATRb5aNeaYPt4HXj2eD028C38KpLPk77KBwBMF2lhA=,tag:6TUPPlyYflIvykXCaQVVSA==,type:str]
sops:
    age:
        - enc: |
            -----BEGIN AGE ENCRYPTED FILE-----
            YWdlLWVuY3J5cHRpb24ub3JnL3YxCi0+IFgyNTUxOSBOUjJZSTdkc1UxSmN2UXZG
            S3lmRndyOElvUHBBYm5rLzhCdUxzb0RUd0h3CmVJcWhiVGZWckQ2M2pWVzJYZ2Fo
            aGswRUorcmIzMlB5U1lBRlZJN0FkR2sKLS0tIFBxbllleTFuQWtGYzBXSnFUaHBB
            Z1FJTmMreHRpSnZVb0pPT3hkNU9VSmMKogeun+sfrRHU0dkwnFLbtY3/Jj0E+cxx
            KUhNpPJNtgy487dcrC/OblHj3H4dfCMI3acYaBRb5puS7fXjuOa6YA==
            -----END AGE ENCRYPTED FILE-----
          recipient: age1ja5v2fr6tjnz679py9xctc49qlpent7e9gfz7jrv8dkgpt522pqqlhhhgc
    encrypted_regex: ^(data|stringData)$
    lastmodified: "2026-12-26T19:54:16Z"
    mac: ENC[AES256_GCM,data:/1VFZkQJg8sJui1qh9h4/XV65ZqIM5G0ETPxj8su7OyF7LYy3nOHxmiyFntuo3oXTnCGgtaAKGp8mTIltE3Wi7lobOTpQth7JzoDuScqCQsITE3v8qDnmlow8YRhgQZZ8WYzfdlrHzYqJFiPrl1F3OJNotVyApGZ4vCjL3Is4+8=,iv:Acy0yQLQNFFyEQlCnjyqsurKHm5ezI/7tFpSqvr20bM=,tag:5OTzMQ4Fu4nYkcXcyGDHhg==,type:str]
    version: 3.13.1
