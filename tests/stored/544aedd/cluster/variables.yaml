apiVersion: v1
kind: Secret
metadata:
    name: variables
    namespace: flux-system
stringData:
    TENANT: ENC[AES256_GCM,data:uZ4LFdpyNcHa,iv:aBViyEC72aZb+eZbOaViWDIqmox0F3HusElXs+mxgGw=,tag:MNjE1Qd5gSjbOnnVmnCiQg==,type:str]
sops:
    age:
        - enc: |
            -----BEGIN AGE ENCRYPTED FILE-----
            YWdlLWVuY3J5cHRpb24ub3JnL3YxCi0+IFgyNTUxOSBTZk1RS2NKbCtXcWVMNFZI
            SGNWVkxQeFlCWnFhd2tFaGVuTmRPUWFwQnhJClUwSzNkbFF2UFdwZXJoK1BQbzdB
            cFNBVTlEK3Q4Y1lJMWIrQkRFN3RGREUKLS0tIHQ4RExBbHFaaTBlMGJYM0tqelBR
            bFR4dTEyTFN5aVRFRWVxQmJ1anFmbm8K2nCw4tCDxiCpi1yQS6p0i31Cg9VM0yqq
            9MGfmVDHwt1F3qKOiAgwgyA7+nhX+87hGQN6EGDwrXs4MQyEv3tlWg==
            -----END AGE ENCRYPTED FILE-----
          recipient: age1ja5v2fr6tjnz679py9xctc49qlpent7e9gfz7jrv8dkgpt522pqqlhhhgc
    encrypted_regex: ^(data|stringData)$
    lastmodified: "2026-12-30T00:23:13Z"
    mac: ENC[AES256_GCM,data:XXPVs6I1UfVnvZnlBd+Ce/8FAgmnoXd48clWETNpttAhiHOXVUhG857htVSpbHOMy+8ZqHeSfP1j3glCTqh1Dj5uS/xb+Hj9rd0OXH637oNbXej3zhE1I07TMnXSzHEZajG5lBoH6WBuSDcu+MUMMNgG7Ua4amwi0Eo9TcMmY/o=,iv:Ri4WIY3RpJt7+uPRMrNEQRQPWXqC2jakXCA77EbHNSY=,tag:HW3/XfONYmf3ZGRr7DYxvA==,type:str]
    version: 3.13.1
